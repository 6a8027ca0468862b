/* What an executable of loom-cc has besides the run-time library: its kernels, and a way to start their engine. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `command` is the path of loom and then the engine's name, each ended by a zero. */
__asm__(".pushsection .loom.package, \"aR\", @progbits\n"
        ".incbin \"package\"\n"
        ".popsection\n"
        ".pushsection .rodata\n"
        "loom_command: .incbin \"command\"\n"
        ".popsection\n");
extern char loom_command[] __attribute__((visibility("hidden")));

/* Becomes `loom run`, which starts this program again with an engine to talk to. */
void __loom_start(int argc, char **argv) {
  static char self[PATH_MAX];
  char *engine = getenv("LOOM_ENGINE"), *report = getenv("LOOM_REPORT");
  char *words[argc + 12], **end = words;
  if (readlink("/proc/self/exe", self, sizeof self - 1) > 0) {
    *end++ = loom_command, *end++ = "run", *end++ = self;
    *end++ = "--engine", *end++ = engine && *engine ? engine : loom_command + strlen(loom_command) + 1;
    *end++ = "--program-name", *end++ = argc > 0 ? argv[0] : self;
    if (report && *report)
      *end++ = "--report", *end++ = report;
    *end++ = "--";
    for (int i = 1; i < argc; ++i)
      *end++ = argv[i];
    *end = NULL;
    execvp(loom_command, words);
    execvp("loom", words);
  }
  fprintf(stderr, "error: this program's kernels need %s, or a loom in PATH: %s\n", loom_command, strerror(errno));
  _exit(2);
}
