/* The supervisor's side of base/run.h. */
#pragma once

/* Makes a directory in TMPDIR, once, until exit. If the process is killed, a later one removes it.
 */
const char *private_directory(void);

/* Makes that the run directory, by naming it in the environment: do it before threads. */
void run_directory_make(void);

/* Removes the last batch's folder, and makes the next. */
void run_directory_begin_batch(void);
