#include "auth/aws_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "auth/token.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/options.h"
#include "base/units.h"
#include "json/document.h"

#define MAX_OUTPUT_BYTES (1 << 20)
#define LIMIT_VARIABLE "MILLRACE_PROCESS_TIMEOUT"
#define DEFAULT_LIMIT_MS 60000
#define POLL_MS 5
#define BLANKS " \t"

/* Quotes and backslashes work as in a shell, but nothing is expanded. Each word gets a NUL. */
static bool split_words(const char *text, struct buf *words)
{
	char quote = 0;

	while (*(text += strspn(text, BLANKS))) {
		for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
			if (*text == '\\' && text[1] &&
			    (!quote || (quote == '"' && strchr("\"\\", text[1]))))
				buf_add_char(words, *++text);
			else if (*text == quote)
				quote = 0;
			else if (!quote && strchr("'\"", *text))
				quote = *text;
			else
				buf_add_char(words, *text);
		}
		buf_add_char(words, 0);
	}
	return !quote && words->len;
}

/* Our own input is the records. Returns 0 or an errno. */
static int start(const struct buf *words, int output, pid_t *pid)
{
	LIST(char *) argv = {0};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	for (size_t at = 0; at < words->len; at += strlen(words->data + at) + 1)
		LIST_PUSH(&argv, words->data + at);
	LIST_PUSH(&argv, NULL);
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	int fault = posix_spawnp(pid, words->data, &actions, &attributes, argv.items, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	free(argv.items);
	return fault;
}

static int64_t time_limit_ms(void)
{
	const char *text = env_text(LIMIT_VARIABLE);
	int64_t ms = DEFAULT_LIMIT_MS;
	struct error err;

	if (text && (!duration_parse(text, &ms, &err) || ms <= 0))
		die_usage(LIMIT_VARIABLE " must be a duration above 0, such as 5m");
	return ms;
}

/* False if the deadline came first. */
static bool read_output(int fd, int64_t deadline, struct buf *output)
{
	for (ssize_t got = 1; got > 0 && output->len <= MAX_OUTPUT_BYTES;) {
		if (clock_ms() >= deadline)
			return false;
		if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, POLL_MS) > 0 &&
		    (got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(output, 4096), 4096))) > 0)
			output->len += got;
	}
	return true;
}

/* False if it had to be killed. If a supervisor's thread reaps it first, the output decides. */
static bool await_end(pid_t pid, int64_t deadline, int *status)
{
	while (waitpid(pid, status, WNOHANG) == 0) {
		if (clock_ms() >= deadline) {
			kill(pid, SIGKILL);
			TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
			return false;
		}
		clock_sleep(POLL_MS);
	}
	return true;
}

static bool run(const struct buf *words, struct buf *output, bool *timed_out, struct error *err)
{
	int64_t deadline = clock_ms() + time_limit_ms();
	int ends[2], status = 0;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail(err, "%m");
	int fault = start(words, ends[1], &pid);

	close(ends[1]);
	bool is_read = !fault && read_output(ends[0], deadline, output);

	close(ends[0]);
	if (fault)
		return fail(err, "%s", strerror(fault));
	*timed_out = !await_end(pid, deadline, &status) || !is_read;
	if (*timed_out)
		return fail(err, "it did not finish in time; " LIMIT_VARIABLE " can allow more");
	if (output->len > MAX_OUTPUT_BYTES)
		return fail(err, "it printed more than 1 MiB");
	if (WIFSIGNALED(status))
		return fail(err, "it was killed by signal %d", WTERMSIG(status));
	return !status || fail(err, "it exited with status %d", WEXITSTATUS(status));
}

static bool take_keys(const json_t *output, struct aws_keys *keys, struct error *err)
{
	const char *expiration = document_text(output, "Expiration");

	if (document_integer(output, "Version", 0) != 1)
		return fail(err, "it must print a JSON object with \"Version\": 1");
	if (!aws_keys_set(keys, document_text(output, "AccessKeyId"),
			  document_text(output, "SecretAccessKey"),
			  document_text(output, "SessionToken")))
		return fail(err, "its output lacks AccessKeyId or SecretAccessKey");
	if (expiration && !aws_keys_set_expiry(keys, expiration))
		return fail(err, "its Expiration is no ISO time");
	return !expiration || clock_wall_ms() < keys->expires_ms ||
	       fail(err, "its keys expired at %s", expiration);
}

/* Messages name only the program, since its arguments may be secrets. */
bool aws_process_keys(const char *command, struct aws_keys *keys, bool *transient,
		      struct error *err)
{
	struct buf words = {0}, output = {0};
	bool ok = split_words(command, &words) || fail(err, "a quote is not closed");

	if (ok) {
		ok = run(&words, &output, transient, err);
		struct slice text = slice_without_prefix(buf_slice(&output), UTF8_BOM);
		json_t *document = ok ? document_parse(text, err) : NULL;

		ok = (ok && take_keys(document, keys, err)) || fail_in(err, "%s", words.data);
		json_decref(document);
	}
	buf_free(&words);
	buf_free(&output);
	return ok || fail_in(err, "credential_process");
}

void aws_process_describe(const char *command, struct buf *identity)
{
	char *directory = getcwd(NULL, 0);

	token_describe(identity, command);
	token_describe(identity, directory);
	/* Ours differ from batch to batch, and the shell's "_" from stage to stage. */
	for (char **entry = environ; *entry; entry++)
		if (!slice_starts(slice_of(*entry), "MILLRACE_") &&
		    !slice_starts(slice_of(*entry), "_="))
			token_describe(identity, *entry);
	free(directory);
}
