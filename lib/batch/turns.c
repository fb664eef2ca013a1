#include "batch/turns.h"

#include <pthread.h>

#define ROOM 2

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static int taken;

static int room_for(bool is_large)
{
	return is_large ? ROOM : 1;
}

void encoding_turn_take(bool is_large)
{
	pthread_mutex_lock(&lock);
	while (taken + room_for(is_large) > ROOM)
		pthread_cond_wait(&freed, &lock);
	taken += room_for(is_large);
	pthread_mutex_unlock(&lock);
}

void encoding_turn_end(bool is_large)
{
	pthread_mutex_lock(&lock);
	taken -= room_for(is_large);
	pthread_cond_broadcast(&freed);
	pthread_mutex_unlock(&lock);
}
