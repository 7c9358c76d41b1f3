/* Landlock guards files, TCP ports and other processes. A filter of system calls closes the ways
 * around it. */
#include "sandbox/enter.h"

#include "base/error.h"
#include "sandbox/landlock.h"

#include <errno.h>
#include <linux/capability.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SOCKET_TYPE_MASK = 0xf
};

// clang-format off
static const char *const denied_calls[] = {
    /* Landlock lets an owner change the mode and attributes of any file. */
    "chmod", "fchmod", "fchmodat", "chown", "fchown", "lchown", "fchownat",
    "chown32", "fchown32", "lchown32",
    "setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr",
    /* It takes a port without bind(). */
    "listen",
    /* Its requests pass no filter. */
    "io_uring_setup",
    /* What the processes of one user share, apart from files. */
    "add_key", "request_key", "keyctl", "mq_open", "mq_unlink",
    "shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl",
    "msgget", "msgsnd", "msgrcv", "msgctl",
    /* Large parts of the kernel that no handler needs. */
    "bpf", "perf_event_open", "userfaultfd", "syslog",
    NULL,
};
// clang-format on

/* fchmodat2, setxattrat, removexattrat and file_setattr, for which libseccomp 2.5 has no names.
 * Calls added since Linux 5.1 lie the same distance apart on every architecture. */
static const int denied_new_calls[] = {
    SYS_landlock_create_ruleset + 8, SYS_landlock_create_ruleset + 19,
    SYS_landlock_create_ruleset + 22, SYS_landlock_create_ruleset + 25};

struct call_filter {
    scmp_filter_ctx context;
    int cause; /* The first error. */
};

static void note_result(struct call_filter *filter, int result)
{
    if (!filter->cause)
        filter->cause = -result;
}

/* Denies a call whose arguments meet all the conditions. */
static void deny(struct call_filter *filter, int call, unsigned count,
                 const struct scmp_arg_cmp *conditions)
{
    note_result(filter, seccomp_rule_add_array(filter->context, SCMP_ACT_ERRNO(EPERM), call, count,
                                               conditions));
}

static void deny_if(struct call_filter *filter, int call, struct scmp_arg_cmp condition)
{
    deny(filter, call, 1, &condition);
}

static void deny_if_both(struct call_filter *filter, int call, struct scmp_arg_cmp first,
                         struct scmp_arg_cmp second)
{
    deny(filter, call, 2, (struct scmp_arg_cmp[]){first, second});
}

static struct scmp_arg_cmp has_type(unsigned type)
{
    return SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, type);
}

/* Landlock knows TCP and UDP, but not SCTP, MPTCP or ICMP. */
static void deny_other_protocols(struct call_filter *filter, unsigned family, bool allows_udp)
{
    struct scmp_arg_cmp is_family = SCMP_A0(SCMP_CMP_EQ, family);

    for (unsigned type = 0; type <= SOCKET_TYPE_MASK; type++) {
        if (type != SOCK_STREAM && !(type == SOCK_DGRAM && allows_udp))
            deny_if_both(filter, SCMP_SYS(socket), is_family, has_type(type));
    }
    for (unsigned protocol = 1; protocol < IPPROTO_UDP; protocol++) {
        if (protocol != IPPROTO_TCP)
            deny_if_both(filter, SCMP_SYS(socket), is_family, SCMP_A2(SCMP_CMP_EQ, protocol));
    }
    deny_if_both(filter, SCMP_SYS(socket), is_family, SCMP_A2(SCMP_CMP_GT, IPPROTO_UDP));
}

static void deny_other_sockets(struct call_filter *filter, const struct confinement *confinement)
{
    for (unsigned family = 0; family <= AF_INET6; family++) {
        if (family == AF_INET || family == AF_INET6)
            deny_other_protocols(filter, family, confinement->allows_udp);
        else if (family != AF_UNIX || !confinement->allows_unix_sockets)
            deny_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, family));
    }
    deny_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_GT, AF_INET6));

    /* A pair of datagram sockets can send to any address. SOCK_RAW gives such a pair too. */
    deny_if(filter, SCMP_SYS(socketpair), SCMP_A0(SCMP_CMP_NE, AF_UNIX));
    deny_if(filter, SCMP_SYS(socketpair), has_type(SOCK_DGRAM));
    deny_if(filter, SCMP_SYS(socketpair), has_type(SOCK_RAW));

    /* TCP Fast Open connects without connect(). */
    deny_if(filter, SCMP_SYS(sendto), SCMP_A3(SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, MSG_FASTOPEN));
    deny_if(filter, SCMP_SYS(sendmsg), SCMP_A2(SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, MSG_FASTOPEN));
    deny_if(filter, SCMP_SYS(sendmmsg), SCMP_A3(SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, MSG_FASTOPEN));
}

static bool filter_calls(const struct confinement *confinement)
{
    struct call_filter filter = {seccomp_init(SCMP_ACT_ALLOW)};

    if (!filter.context)
        return false;
    note_result(&filter, seccomp_attr_set(filter.context, SCMP_FLTATR_API_SYSRAWRC, 1));
    for (const char *const *name = denied_calls; *name; name++)
        deny(&filter, seccomp_syscall_resolve_name(*name), 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(denied_new_calls); i++)
        deny(&filter, denied_new_calls[i], 0, NULL);
    deny_other_sockets(&filter, confinement);
    /* A limit on the host's CPU time would end it as a signal does. */
    deny_if(&filter, SCMP_SYS(prlimit64), SCMP_A0(SCMP_CMP_NE, 0));
    if (!filter.cause)
        note_result(&filter, seccomp_load(filter.context));
    seccomp_release(filter.context);
    errno = filter.cause;
    return !filter.cause;
}

/* No program gets them back, not even as root, once Landlock has forbidden new privileges. */
static bool drop_capabilities(uint32_t kept)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct had[_LINUX_CAPABILITY_U32S_3] = {0};

    if (syscall(SYS_capget, &header, had) != 0)
        return false;
    kept &= had[0].effective;
    struct __user_cap_data_struct left[_LINUX_CAPABILITY_U32S_3] = {{kept, kept}};
    return syscall(SYS_capset, &header, left) == 0;
}

bool sandbox_enter(const struct confinement *confinement, GError **error)
{
    uint32_t kept = confinement->ignores_file_modes ? CAP_TO_MASK(CAP_DAC_OVERRIDE) : 0;

    if (!landlock_enter(confinement->rules_fd) || !drop_capabilities(kept) ||
        !filter_calls(confinement))
        return error_set_errno(error, "cannot enter the sandbox");
    close(confinement->rules_fd);
    return true;
}
