/* Decoding takes twice as long as analysing, so the next few files are decoded on threads of their
 * own meanwhile. They are still taken, and their errors printed, in order. */
#include <pthread.h>
#include <string.h>

#include "cli/input/input.h"
#include "cli/input/paths.h"
#include "exporter/pprof/decode.h"

enum { FILES_AHEAD = 4 };

struct job {
  const struct xa_found_file *file;
  struct xa_profile *profile;
  struct xa_pprof_error error;
  pthread_t thread;
  bool has_thread;
};

static void *decode(void *argument) {
  struct job *job = argument;
  if (!job->file->error) job->profile = xa_pprof_read_file(job->file->path, &job->error);
  return NULL;
}

static void start(struct job *job, const struct xa_found_file *file) {
  *job = (struct job){.file = file};
  job->has_thread = pthread_create(&job->thread, NULL, decode, job) == 0;
}

static void finish(struct xa_input *input, struct job *job) {
  if (job->has_thread) {
    pthread_join(job->thread, NULL);
  } else {
    decode(job);
  }
  const struct xa_found_file *file = job->file;
  if (job->profile) {
    xa_input_take(input, job->profile, NULL);
  } else {
    xa_input_fail(input, file->path, file->error ? strerror(file->error) : job->error.text);
  }
}

void xa_input_read_files(struct xa_input *input, const struct xa_found_files *found) {
  struct job jobs[FILES_AHEAD];
  for (size_t done = 0, started = 0; done < found->count; done++) {
    for (; started < XA_MIN(found->count, done + FILES_AHEAD); started++) {
      start(&jobs[started % FILES_AHEAD], &found->files[started]);
    }
    xa_progress_show(&input->progress, done, found->count);
    finish(input, &jobs[done % FILES_AHEAD]);
  }
}
