#include "common/os/confine.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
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

/* Debian 12's headers lack these. */
enum { SCOPES_SINCE_VERSION = 6, SCOPE_SIGNALS = 1 << 1 };
enum {
    CALL_FCHMODAT2 = 452,
    CALL_SETXATTRAT = 463,
    CALL_REMOVEXATTRAT = 466,
    CALL_FILE_SETATTR = 469,
    IOCTL_EXT4_SETVERSION = _IOW('f', 4, long),
    FIRST_X32_CALL = 1 << 30
};

/* Besides sockets, these change a file or reach another process's data in ways that Landlock does
 * not see. Several need only a descriptor that is open for reading. */
static const uint32_t forbidden_calls[] = {
    SYS_socket,
    SYS_io_uring_setup,
    /* A file's length, mode, owner, times and attributes. The filter cannot see openat2's flags. */
    SYS_truncate,
    SYS_openat2,
    SYS_fchmod,
    SYS_fchmodat,
    CALL_FCHMODAT2,
    SYS_fchown,
    SYS_fchownat,
    SYS_utimensat,
    SYS_setxattr,
    SYS_lsetxattr,
    SYS_fsetxattr,
    CALL_SETXATTRAT,
    SYS_removexattr,
    SYS_lremovexattr,
    SYS_fremovexattr,
    CALL_REMOVEXATTRAT,
    CALL_FILE_SETATTR,
    /* Keys, and the objects that processes share by number or by name. */
    SYS_keyctl,
    SYS_add_key,
    SYS_request_key,
    SYS_shmget,
    SYS_shmat,
    SYS_shmctl,
    SYS_msgget,
    SYS_msgsnd,
    SYS_msgrcv,
    SYS_msgctl,
    SYS_semget,
    SYS_semtimedop,
    SYS_semctl,
    SYS_mq_open,
    SYS_mq_unlink,
/* Older forms of the above, which only some architectures have. */
#ifdef SYS_chmod
    SYS_chmod,
    SYS_chown,
    SYS_lchown,
    SYS_utime,
    SYS_utimes,
    SYS_futimesat,
#endif
#ifdef SYS_semop
    SYS_semop,
#endif
#ifdef SYS_socketcall
    SYS_socketcall,
    SYS_ipc,
#endif
};

/* These change a file's attributes too, or type at the terminal that has the log. */
static const uint32_t forbidden_ioctls[] = {FS_IOC_SETFLAGS,
                                            FS_IOC_FSSETXATTR,
                                            FS_IOC_SETVERSION,
                                            IOCTL_EXT4_SETVERSION,
                                            FS_IOC_ENABLE_VERITY,
                                            FS_IOC_SET_ENCRYPTION_POLICY,
                                            TIOCSTI,
                                            TIOCLINUX};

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

/* Landlock also keeps the process from tracing, or reading the memory of, any process outside. */
static bool restrict_files(const char *const *readable, const char *const *writable)
{
    static const char *const system_paths[] = {
        "/usr/lib", "/usr/lib64",   "/usr/bin",         "/lib",      "/lib64",
        "/bin",     "/usr/include", "/etc/ld.so.cache", "/dev/null", NULL};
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

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct {
    struct sock_filter steps[2 * (COUNT_OF(forbidden_calls) + COUNT_OF(forbidden_ioctls)) + 32];
    unsigned short count;
} call_filter;

static void add_step(call_filter *filter, uint16_t code, uint32_t operand, uint8_t skip_if_true,
                     uint8_t skip_if_false)
{
    assert(filter->count < COUNT_OF(filter->steps));
    filter->steps[filter->count++] =
        (struct sock_filter){code, skip_if_true, skip_if_false, operand};
}

static void load(call_filter *filter, size_t offset)
{
    add_step(filter, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0, 0);
}

static void refuse_if(call_filter *filter, uint16_t comparison, uint32_t value, bool outcome)
{
    add_step(filter, BPF_JMP | comparison | BPF_K, value, !outcome, outcome);
    add_step(filter, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM, 0, 0);
}

/* Decides on one call by the `mask` bits of an argument's low half, which comes first on each of
 * the architectures above. */
static void refuse_arguments(call_filter *filter, uint32_t call, size_t argument, uint32_t mask,
                             const uint32_t *values, size_t count)
{
    add_step(filter, BPF_JMP | BPF_JEQ | BPF_K, call, 0, (uint8_t)(2 * count + 3));
    load(filter, offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t));
    add_step(filter, BPF_ALU | BPF_AND | BPF_K, mask, 0, 0);
    for (size_t i = 0; i < count; i++)
        refuse_if(filter, BPF_JEQ, values[i], true);
    add_step(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
}

static bool forbid_calls(void)
{
    /* With no right to write, these still empty a file, which Landlock sees only from Linux 6.2. */
    static const uint32_t truncating[] = {O_TRUNC | O_RDONLY, O_TRUNC | O_ACCMODE};
    call_filter filter = {0};
    /* Another architecture's calls have other numbers, so all of those are refused. */
    load(&filter, offsetof(struct seccomp_data, arch));
    refuse_if(&filter, BPF_JEQ, OWN_ARCHITECTURE, false);
    load(&filter, offsetof(struct seccomp_data, nr));
    refuse_if(&filter, BPF_JGE, FIRST_X32_CALL, true);
    for (size_t i = 0; i < COUNT_OF(forbidden_calls); i++)
        refuse_if(&filter, BPF_JEQ, forbidden_calls[i], true);
    refuse_arguments(&filter, SYS_ioctl, 1, UINT32_MAX, forbidden_ioctls,
                     COUNT_OF(forbidden_ioctls));
    refuse_arguments(&filter, SYS_openat, 2, O_TRUNC | O_ACCMODE, truncating, COUNT_OF(truncating));
#ifdef SYS_open
    refuse_arguments(&filter, SYS_open, 1, O_TRUNC | O_ACCMODE, truncating, COUNT_OF(truncating));
#endif
    add_step(&filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
    struct sock_fprog program = {filter.count, filter.steps};
    /* EINVAL is a kernel, or an emulator, with no seccomp. */
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 || errno == EINVAL;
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
