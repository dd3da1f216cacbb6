/* The harness on Linux. */
#include "internal.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Running tests ---- */

static const struct test_case *cases;

static void run_current(int index) {
    const struct test_case *test = cases;
    while (test->name != tcase_name()) /* By address: two files may use one name. */
        test = test->next;
    test_run(test, index);
}

struct test_totals test_run_all(const struct test_case *first) {
    enum { LONGEST_MESSAGE = 1 << 17 };
    check_set_max_msg_size(LONGEST_MESSAGE);
    size_t count = 0;
    for (const struct test_case *test = cases = first; test; test = test->next)
        count++;
    TTest entries[count + 1], *entry = entries;
    Suite *suite = suite_create(program_invocation_name);
    for (const struct test_case *test = first; test; test = test->next) {
        TCase *group = tcase_create(test->name);
        *entry = (TTest){test->name, run_current, test->file, test->line};
        tcase_add_loop_test(group, entry++, 0, test->count);
        suite_add_tcase(suite, group);
    }

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    const struct test_totals totals = {srunner_ntests_run(runner), srunner_ntests_failed(runner)};
    if (totals.failed)
        srunner_print(runner, CK_NORMAL);
    srunner_free(runner);
    return totals;
}

/* ---- Hangs and crashes ---- */

static struct sigaction earlier[NSIG];

/* Names the test, then lets the signal reach whoever had it before, such as a sanitizer. */
static void name_the_culprit(int number) {
    const char *parts[] = {number == SIGALRM ? "hung in " : "crashed in ", test_running, "\n"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            break;
    sigaction(number, &earlier[number], NULL);
    if (number == SIGALRM)
        raise(number);
}

void test_watch(void) {
    const int numbers[] = {SIGSEGV, SIGBUS, SIGABRT, SIGALRM};
    const struct sigaction action = {.sa_handler = name_the_culprit};
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; !test_in_child && i < LENGTH(numbers); i++)
        sigaction(numbers[i], &action, &earlier[numbers[i]]);
}

/* check installs a handler of its own for each run, which kills the process group without a word. */
void test_allow(int seconds) {
    if (!test_in_child)
        signal(SIGALRM, name_the_culprit);
    alarm((unsigned)seconds);
}

/* LeakSanitizer asks this just before it reads the whole heap, at exit. The strict layer's SVM lies in that
 * heap, and its pages may be protected, so every closed page becomes readable. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return 0;
    char *start, *end, mode[5];
    while (fscanf(maps, "%p-%p %4s%*[^\n]", (void **)&start, (void **)&end, mode) == 3)
        if (!strncmp(mode, "---", 3))
            mprotect(start, (size_t)(end - start), PROT_READ);
    (void)fclose(maps);
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* ---- Fresh processes ---- */

static char *layers;

/* ocl-icd cuts the variable at its first colon, in place, so a child would get only one layer. */
__attribute__((constructor)) static void keep_layers(void) {
    const char *given = getenv("OPENCL_LAYERS");
    if (given && asprintf(&layers, "OPENCL_LAYERS=%s", given) < 0)
        abort();
}

static bool is_changed(const char *entry, const char *const *changes) {
    const size_t length = strcspn(entry, "=");
    for (; *changes; changes++)
        if (strcspn(*changes, "=") == length && strncmp(*changes, entry, length) == 0)
            return true;
    return false;
}

static size_t length_of(const char *const *list) {
    size_t length = 0;
    while (list[length])
        length++;
    return length;
}

/* posix_spawn runs no fork handler of a driver, and no code between the fork and the exec. */
static pid_t start(const char *name, const char *const *changes, int output) {
    const char *environment[length_of((const char *const *)environ) + length_of(changes) + 1];
    const char **next = environment;
    for (char **entry = environ; *entry; entry++)
        if (!is_changed(*entry, changes))
            *next++ = layers && is_changed(*entry, (const char *[]){layers, NULL}) ? layers : *entry;
    for (; *changes; changes++)
        if (strchr(*changes, '='))
            *next++ = *changes;
    *next = NULL;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    char *const arguments[] = {"/proc/self/exe", CHILD_OPTION, (char *)name, NULL};
    pid_t child;
    const int error =
        posix_spawn(&child, arguments[0], &actions, NULL, arguments, (char **)environment);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_msg(!error, "cannot start %s: %s", name, strerror(error));
    return child;
}

struct test_ending test_spawn(const char *name, const char *const *changes, char *text, size_t room) {
    const int output = memfd_create("output", MFD_CLOEXEC);
    ck_assert_int_ge(output, 0);
    ck_assert_int_eq(fcntl(output, F_SETFL, O_APPEND), 0);
    const pid_t process = start(name, changes, output);
    int status;
    ck_assert_int_eq(TEMP_FAILURE_RETRY(waitpid(process, &status, 0)), process);
    const ssize_t length = pread(output, text, room - 1, 0);
    close(output);
    ck_assert_int_ge(length, 0);
    text[length] = '\0';
    return (struct test_ending){WEXITSTATUS(status),
                                WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : NULL};
}

/* ---- What tests ask of the system ---- */

bool system_can_read(const void *memory) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    const bool written = write(ends[1], memory, 4) == 4;
    close(ends[0]);
    close(ends[1]);
    return written;
}

int test_keep_two_cores(void) {
    cpu_set_t cores;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    for (int core = 0; CPU_COUNT(&cores) > 2; core++)
        CPU_CLR(core, &cores);
    ck_assert_int_eq(sched_setaffinity(0, sizeof cores, &cores), 0);
    return CPU_COUNT(&cores);
}

int test_count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(tasks);
    int count = 0;
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

bool test_loader_has(const char *function) {
    return dlsym(RTLD_DEFAULT, function);
}

/* ---- Files ---- */

static char scratch[] = "/tmp/usmcl-test-XXXXXX";

static int remove_one(const char *path, const struct stat *facts, int type, struct FTW *walk) {
    (void)facts, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch(void) {
    static unsigned count;
    char folder[sizeof scratch + 16];
    if (!count++) {
        ck_assert_ptr_nonnull(mkdtemp(scratch));
        ck_assert_int_eq(atexit(remove_scratch), 0);
    }
    snprintf(folder, sizeof folder, "%s/%u", scratch, count);
    ck_assert(!mkdir(folder, 0700) && !chdir(folder));
}

void write_file(const char *path, const char *text) {
    char folder[256];
    snprintf(folder, sizeof folder, "%.*s", (int)strcspn(path, "/"), path);
    if (strchr(path, '/'))
        mkdir(folder, 0700);
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
}
