/*
 * The private directory that `kconsume --into` keeps for its command. In its folder for the current
 * batch each stage has a file, which it keeps locked while it lives, and to which it appends its
 * counts as a line of JSON. record/tally.h reads them.
 */
#pragma once

#include <stdbool.h>

#define RUN_VARIABLE "MILLRACE_RUN"
#define RUN_BATCH_VARIABLE "MILLRACE_BATCH"
#define RUN_BATCH_PREFIX "batch-"
#define RUN_STAGE_PREFIX "stage-"

/*
 * Its path, or NULL. It lasts from batch to batch, so a stage may keep there, under a name of its
 * own, what it would else fetch again. It may be emptied at any time.
 */
const char *run_directory(void);

/* The batch's folder there. Each has its own, so what is left of one cannot join the next. */
extern char run_batch_folder[32];

/* Its number, from 1; 0 if there is no batch. */
long long run_batch_number(void);

/* The path of a file of the current batch, for the caller to free. There must be a directory. */
char *run_batch_path(const char *name);

/* Whether the process that has locked this file or directory is still alive. */
bool run_is_held(const char *path);

enum stage_role {
	STAGE_NONE, /* the tool is no stage of a pipeline */
	STAGE_FILTER,
	STAGE_DIVERTER, /* it takes the dead letters out, and keeps them safe */
	STAGE_SINK,
};

/* This process as a stage. Outside a batch, only `role` and `input_pipe` mean anything. */
extern struct stage_self {
	enum stage_role role;
	bool in_batch;
	int job;		       /* itself, or the timeout(1) that runs it */
	int shell;		       /* its parent, which the jobs of one pipeline share */
	unsigned long long input_pipe; /* the inode of the pipe that is its whole input, or 0 */
	bool has_read_all;
	char name[32]; /* of its file */
} stage_self;

/* From now on, any end but exit status 0 fails the batch. options_parse calls it. */
void stage_begin(enum stage_role role);

/* For a command line that turns out to read no records. */
void stage_withdraw(void);

/* Lets the others see the counters as they are now. */
void stage_publish(void);
