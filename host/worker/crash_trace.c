/* All but crash_trace_arm() runs in a signal handler, in a process whose heap may be broken. So it
 * allocates nothing, takes no lock and opens no file: the host looks the symbols up. */
#include "worker/crash_trace.h"

#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <unistd.h>
#include <unwind.h>

enum {
    HANDLER_STACK_BYTES = 128 << 10,
    MOST_REPEATS = 1 << 20, /* A damaged stack may lead in a circle. */
};

static struct {
    struct crash_trace *trace;
    pid_t process;
    _Atomic pid_t recording_thread;
    sigjmp_buf stack_is_damaged;
    bool is_past_handler;
    uintptr_t last_address;
} crash;

static const struct link_map *find_file(uintptr_t address)
{
    struct dl_find_object found;

    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

/* False if there is no room for more. */
static bool add_frame(uintptr_t address)
{
    struct crash_trace *trace = crash.trace;

    if (trace->count > 0 && address == crash.last_address)
        return ++trace->frames[trace->count - 1].repeats < MOST_REPEATS;
    if (trace->count >= CRASH_MOST_FRAMES)
        return false;
    const struct link_map *file = find_file(address);
    struct crash_frame *frame = &trace->frames[trace->count];

    frame->offset = file ? address - file->l_addr : address;
    g_strlcpy(frame->file, file ? file->l_name : "?", sizeof frame->file);
    crash.last_address = address;
    trace->count++;
    return true;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *unused)
{
    int was_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);

    if (was_interrupted)
        crash.is_past_handler = true;
    if (!crash.is_past_handler || address == 0)
        return _URC_NO_REASON;
    /* A return address may already belong to the line after the call. */
    return add_frame(was_interrupted ? address : address - 1) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* After a call through a bad pointer there is no code to unwind from, so this undoes the call. */
static void leave_bad_call(mcontext_t *registers)
{
#ifdef __x86_64__
    uintptr_t address = (uintptr_t)registers->gregs[REG_RIP];

    if (find_file(address))
        return;
    add_frame(address);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    registers->gregs[REG_RIP] = *(const greg_t *)registers->gregs[REG_RSP] - 1;
    registers->gregs[REG_RSP] += sizeof(greg_t);
#endif
}

static void record(ucontext_t *context)
{
    const mcontext_t registers = context->uc_mcontext;
    sigset_t faults;

    /* If they were blocked, a damaged stack would end the process here, with another signal. */
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    if (sigsetjmp(crash.stack_is_damaged, 1) == 0) {
        leave_bad_call(&context->uc_mcontext);
        _Unwind_Backtrace(visit_frame, NULL);
    }
    context->uc_mcontext = registers;
}

static void record_once(ucontext_t *context)
{
    pid_t first = 0;

    if (atomic_compare_exchange_strong(&crash.recording_thread, &first, gettid()))
        record(context);
    else if (first == gettid())
        siglongjmp(crash.stack_is_damaged, 1);
    else
        sleep(1); /* The first thread ends the process meanwhile. */
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    /* A process that the plugin has forked shares the trace's memory. */
    if (getpid() == crash.process)
        record_once(context);
    if (number == CRASH_HANG_SIGNAL)
        raise(SIGKILL);
    signal(number, SIG_DFL);
    /* A fault happens again on return, so that a core dump shows it as it was. A trap does not. */
    if (info->si_code <= 0 || number == SIGTRAP)
        raise(number);
}

void crash_trace_arm(struct crash_trace *trace)
{
    static char stack[HANDLER_STACK_BYTES]; /* For when the thread's own has overflowed. */
    const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, CRASH_HANG_SIGNAL};
    const struct sigaction action = {.sa_sigaction = on_fatal_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};

    crash.trace = trace;
    crash.process = getpid();
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction old;

        /* A sanitizer's own handler has more to tell. */
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(signals[i], &action, NULL);
    }
}
