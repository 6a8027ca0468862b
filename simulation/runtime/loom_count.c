/* What a host-only build has in place of the run-time library. It writes pairs of 64-bit words to the descriptor that
 * LOOM_WORK_FD names: a kernel's number plus 1 as that begins, or 0 as it ends and as the program begins and ends; and
 * the work so far. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

uint64_t __loom_work;
static int journal = -1;
/* A kernel that another calls is part of that one's launch. */
static _Thread_local int depth;

static void note(uint64_t event) {
  int saved_errno = errno;
  uint64_t words[] = {event, __loom_work};
  while (journal >= 0 && write(journal, words, sizeof words) < 0 && errno == EINTR) {
  }
  errno = saved_errno;
}

static void leave_journal_to_parent(void) { journal = -1; }

__attribute__((constructor(101))) static void open_journal(void) {
  const char *descriptor = getenv("LOOM_WORK_FD");
  if (descriptor) {
    journal = atoi(descriptor);
    unsetenv("LOOM_WORK_FD");
    fcntl(journal, F_SETFD, FD_CLOEXEC);
    pthread_atfork(NULL, NULL, leave_journal_to_parent);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    note(0);
  }
}

__attribute__((destructor(101))) static void close_journal(void) { note(0); }

uint64_t __loom_enter(uint64_t kernel) {
  if (depth++ == 0)
    note(kernel + 1);
  return 0;
}

uint64_t __loom_leave(void) {
  if (--depth == 0)
    note(0);
  return 0;
}
