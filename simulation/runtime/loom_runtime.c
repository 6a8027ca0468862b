/* Loom's run-time library: the program's side of the launch protocol, which docs/protocol.md describes.
 *
 * It uses nothing but reads and writes of 64-bit words on one descriptor, and it allocates no memory. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum to_engine { BEGIN = 1, OVERWRITTEN = 2, LAUNCH = 3 };
enum from_engine { FETCH = 1, WRITE = 2, RETURN = 3 };
enum { PAGE_BYTES = 4096, LOG_ENTRIES = 2048 };

static int engine = -1;
static pthread_mutex_t launching = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int is_launching;

/* What the native kernel has overwritten since the last flush. */
static struct {
  uint64_t address, size, old_bytes;
} undo_log[LOG_ENTRIES];
static uint64_t logged;

/* The engine cannot be told why over the descriptor, so this ends the program with a signal that nothing else sends. */
static void lose_engine(void) {
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, SIGSTKFLT);
  signal(SIGSTKFLT, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &others, NULL);
  raise(SIGSTKFLT);
  _exit(EXIT_FAILURE);
}

static void mourn_engine(int signal_number) {
  static const char message[] = "error: the engine that ran this program's kernels has gone, so the program ends too\n";
  (void)signal_number, (void)!write(STDERR_FILENO, message, sizeof message - 1);
  lose_engine();
}

/* Returns 0, having sent nothing, if the bytes are not readable. */
static int send_bytes(const void *bytes, uint64_t size) {
  for (uint64_t sent = 0; sent < size;) {
    ssize_t count = write(engine, (const char *)bytes + sent, size - sent);
    if (count > 0)
      sent += (uint64_t)count;
    else if (errno == EFAULT && sent == 0)
      return 0;
    else if (errno == EPIPE || errno == ECONNRESET)
      mourn_engine(0);
    else if (errno != EINTR)
      lose_engine();
  }
  return 1;
}

static void receive_bytes(void *bytes, uint64_t size) {
  for (uint64_t received = 0; received < size;) {
    ssize_t count = read(engine, (char *)bytes + received, size - received);
    if (count > 0)
      received += (uint64_t)count;
    else if (count == 0 || errno == ECONNRESET)
      mourn_engine(0);
    else if (errno != EINTR)
      lose_engine();
  }
}

#define SEND_WORDS(...) send_bytes((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static void flush_undo_log(void) {
  if (logged > 0 && engine >= 0) {
    SEND_WORDS(OVERWRITTEN, logged);
    send_bytes(undo_log, logged * sizeof *undo_log);
  }
  logged = 0;
}

static void send_page(uint64_t address) {
  static const char blank[PAGE_BYTES];
  uint64_t readable = (uint64_t)send_bytes((const void *)(uintptr_t)address, PAGE_BYTES);
  if (!readable)
    send_bytes(blank, PAGE_BYTES);
  SEND_WORDS(readable);
}

/* Answers the engine until it returns the kernel's result. */
static uint64_t serve_engine(void) {
  for (;;) {
    uint64_t request[3];
    receive_bytes(request, sizeof request);
    if (request[0] == FETCH)
      send_page(request[1]);
    else if (request[0] == WRITE)
      receive_bytes((void *)(uintptr_t)request[1], request[2]);
    else if (request[0] == RETURN)
      return request[1];
    else
      lose_engine();
  }
}

/* The engine serves one process, so a forked child runs its kernels natively. */
static void leave_engine_to_parent(void) {
  close(engine);
  engine = -1;
  launching = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

/* An executable of loom-cc has it, and it does not return. */
__attribute__((weak)) void __loom_start(int argc, char **argv);

/* Runs before the program's own constructors, which may launch kernels. */
__attribute__((constructor(101))) static void connect_to_engine(int argc, char **argv) {
  const char *descriptor = getenv("LOOM_ENGINE_FD");
  if (descriptor) {
    engine = atoi(descriptor);
    unsetenv("LOOM_ENGINE_FD");
    fcntl(engine, F_SETFD, FD_CLOEXEC);
    pthread_atfork(NULL, NULL, leave_engine_to_parent);
    /* Between launches, nothing else would tell the program that its engine has been killed. */
    signal(SIGSTKFLT, mourn_engine);
    prctl(PR_SET_PDEATHSIG, SIGSTKFLT);
  } else if (__loom_start) {
    __loom_start(argc, argv);
  }
}

/* The native kernel calls this before each store. */
uint64_t __loom_will_store(const void *address, uint64_t size) {
  if (logged == LOG_ENTRIES)
    flush_undo_log();
  undo_log[logged].address = (uintptr_t)address;
  undo_log[logged].size = size;
  memcpy(&undo_log[logged++].old_bytes, address, size);
  return 0;
}

/* The native kernel runs first, so a crash or an endless loop in it is plainly the program's own. */
uint64_t __loom_launch(uint64_t kernel, const uint64_t *arguments, uint64_t count,
                       uint64_t (*native)(const uint64_t *)) {
  int saved_errno = errno;
  if (is_launching)
    lose_engine();
  is_launching = 1;
  pthread_mutex_lock(&launching);
  sigset_t broken_pipe, blocked;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &blocked);
  if (engine >= 0)
    SEND_WORDS(BEGIN, kernel);
  uint64_t result = native(arguments);
  flush_undo_log();
  if (engine >= 0) {
    SEND_WORDS(LAUNCH, result, count);
    send_bytes(arguments, count * sizeof *arguments);
    result = serve_engine();
  }
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  pthread_mutex_unlock(&launching);
  is_launching = 0;
  errno = saved_errno;
  return result;
}
