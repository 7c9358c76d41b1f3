#include "sandbox/landlock.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ASK_FOR_VERSION = 1,
    RULE_FOR_PATH = 1,
    RULE_FOR_PORT = 2,

    ALL_FILE_ACCESS = (1 << 16) - 1,
    ALL_TCP_ACCESS = 3,
    SIGNALS_AND_ABSTRACT_SOCKETS = 3,
    RIGHTS_OF_A_FILE = MAY_RUN | MAY_WRITE_FILE | MAY_READ_FILE | MAY_TRUNCATE | MAY_USE_SOCKET,
};

struct restricted {
    uint64_t paths;
    uint64_t ports;
    uint64_t scopes;
};

struct path_rule {
    uint64_t rights;
    int32_t fd;
} __attribute__((packed));

struct port_rule {
    uint64_t rights;
    uint64_t port;
};

int landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0UL, ASK_FOR_VERSION);

    return version < 0 ? 0 : (int)version;
}

int landlock_new_rules(int version)
{
    struct restricted restricted = {ALL_FILE_ACCESS, ALL_TCP_ACCESS, SIGNALS_AND_ABSTRACT_SOCKETS};

    if (version >= LANDLOCK_WITH_UNIX_SOCKETS)
        restricted.paths |= MAY_USE_SOCKET;
    if (version >= LANDLOCK_WITH_UDP)
        restricted.ports |= MAY_BIND_UDP | MAY_SEND_UDP;
    return (int)syscall(SYS_landlock_create_ruleset, &restricted, sizeof restricted, 0);
}

bool landlock_allow_path(int rules, int fd, enum path_rights rights)
{
    struct path_rule rule = {rights, fd};
    struct stat info;

    if (fstat(fd, &info) != 0)
        return false;
    if (!S_ISDIR(info.st_mode))
        rule.rights &= RIGHTS_OF_A_FILE;
    return !rule.rights || syscall(SYS_landlock_add_rule, rules, RULE_FOR_PATH, &rule, 0) == 0;
}

bool landlock_allow_port(int rules, uint16_t port, enum port_rights rights)
{
    struct port_rule rule = {rights, port};

    return syscall(SYS_landlock_add_rule, rules, RULE_FOR_PORT, &rule, 0) == 0;
}

bool landlock_enter(int rules)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, rules, 0) == 0;
}
