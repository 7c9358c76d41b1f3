#include "base/log.h"
#include "base/reaper.h"
#include "cli/cli.h"
#include "worker/environment.h"
#include "worker/worker.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* Lets a plugin that is built with AddressSanitizer run, under LD_PRELOAD. Otherwise the sanitizer
 * starts at the first malloc(). That is inside a library's call of newlocale(), whose lock it then
 * takes again and breaks, so that the process hangs later. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) void __asan_init(void);

static void start_preloaded_sanitizer(void)
{
    if (__asan_init)
        __asan_init();
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(void) = start_preloaded_sanitizer;

static void prepare_process(void)
{
    /* Otherwise a file that we open could be taken for a closed stdout. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
    }
    /* Both become errors of the write that caused them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* A parent that ignores it would leave us nothing to wait for. */
    signal(SIGCHLD, SIG_DFL);
    /* A line that a plugin prints must not be lost when a later event crashes it. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    environment_conceal();
    setlocale(LC_CTYPE, "C.UTF-8");
}

int main(int argc, char **argv)
{
    prepare_process();
    reaper_start_if_first();
    if (argc == 4 && g_str_equal(argv[1], "worker"))
        return worker_main((int)g_ascii_strtoll(argv[3], NULL, 10));

    int status = cli_main(argc, argv);
    if (status == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        log_line("cannot write stdout");
        return EXIT_INCOMPLETE;
    }
    return status;
}
