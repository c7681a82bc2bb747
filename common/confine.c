#include "common/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_PPC64LE
#elif defined(__riscv)
#define OWN_ARCHITECTURE AUDIT_ARCH_RISCV64
#else
#error "name this architecture for seccomp"
#endif

/* Debian 12's headers predate these. */
enum { SCOPES_SINCE_VERSION = 6, SCOPE_SIGNALS = 1 << 1 };
enum {
    CALL_FCHMODAT2 = 452,
    CALL_SETXATTRAT = 463,
    CALL_REMOVEXATTRAT = 466,
    FIRST_X32_CALL = 1 << 30
};

/* Besides sockets, these change a file or reach a secret in ways that Landlock does not see. */
static const uint32_t forbidden_calls[] = {
    SYS_socket,     SYS_io_uring_setup, SYS_truncate,    SYS_fchmod,       SYS_fchmodat,
    CALL_FCHMODAT2, SYS_fchown,         SYS_fchownat,    SYS_utimensat,    SYS_setxattr,
    SYS_lsetxattr,  CALL_SETXATTRAT,    SYS_removexattr, SYS_lremovexattr, CALL_REMOVEXATTRAT,
    SYS_keyctl,     SYS_shmat,
#ifdef SYS_chmod
    SYS_chmod,      SYS_chown,          SYS_lchown,      SYS_utime,        SYS_utimes,
#endif
#ifdef SYS_socketcall
    SYS_socketcall,
#endif
};

static long landlock_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool confine_covers_files(void)
{
    return landlock_version() > 0;
}

static void allow(int ruleset, const char *const *paths, uint64_t on_files, uint64_t on_folders)
{
    for (; *paths; paths++) {
        struct landlock_path_beneath_attr rule = {
            .allowed_access = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE | on_files,
            .parent_fd = open(*paths, O_PATH | O_CLOEXEC)};
        struct stat status;
        if (rule.parent_fd < 0)
            continue;
        if (fstat(rule.parent_fd, &status) == 0 && S_ISDIR(status.st_mode))
            rule.allowed_access |= LANDLOCK_ACCESS_FS_READ_DIR | on_folders;
        syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
        close(rule.parent_fd);
    }
}

/* This also keeps it from tracing, or reading the memory of, any process outside. */
static bool restrict_files(const char *const *readable, const char *const *writable)
{
    static const char *const system_paths[] = {
        "/usr/lib", "/usr/lib64",       "/usr/bin",  "/lib", "/lib64",
        "/bin",     "/etc/ld.so.cache", "/dev/null", NULL};
    /* Every right that the first version knows, and truncation since the third. */
    long version = landlock_version();
    uint64_t last_right = LANDLOCK_ACCESS_FS_MAKE_SYM << (version >= 3 ? 2 : 0);
    struct {
        uint64_t files, network, scopes;
    } rights = {(last_right << 1) - 1, 0, version >= SCOPES_SINCE_VERSION ? SCOPE_SIGNALS : 0};
    if (version <= 0)
        return true;
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
    if (ruleset < 0)
        return false;
    allow(ruleset, system_paths, 0, 0);
    allow(ruleset, readable, 0, 0);
    allow(ruleset, writable, LANDLOCK_ACCESS_FS_WRITE_FILE, rights.files);
    return syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 && close(ruleset) == 0;
}

static bool forbid_calls(void)
{
    enum { COUNT = sizeof forbidden_calls / sizeof *forbidden_calls, FIRST = 4 };
    /* Another architecture's calls have other numbers, so all of those are refused. */
    struct sock_filter steps[FIRST + COUNT + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 0, COUNT + 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_X32_CALL, COUNT + 1, 0),
        [FIRST + COUNT] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    for (size_t i = 0; i < COUNT; i++)
        steps[FIRST + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                                                        forbidden_calls[i], COUNT - i, 0);
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    /* EINVAL is a kernel, or an emulator, with no seccomp. */
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0 || errno == EINVAL;
}

static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) == 0;
}

bool confine_process(const char *const *readable)
{
    return confine_process_writing(readable, (const char *[]){NULL});
}

bool confine_process_writing(const char *const *readable, const char *const *writable)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && restrict_files(readable, writable) &&
           drop_capabilities() && forbid_calls();
}
