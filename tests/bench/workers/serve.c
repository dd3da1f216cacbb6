/* A C worker's entry point, and its talk with measure.py. */
#include "worker.h"
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

size_t request(void) {
    static bool announced;
    char line[32];
    if (!announced)
        puts("ready");
    announced = true;
    fflush(stdout);
    return fgets(line, sizeof line, stdin) ? strtoul(line, NULL, 10) : 0;
}

void reply(double amount, double units) {
    printf("%.9g %.9g\n", amount, units);
}

void absent(const char *reason) {
    printf("absent %s\n", reason);
    exit(0);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    /* Kernels may be running, and a driver's exit handlers can crash under them. */
    _exit(1);
}

const char *setting(const char *variable) {
    const char *value = getenv(variable);
    if (!value)
        fail("%s is not set; ./dev bench starts this program", variable);
    return value;
}

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static char *read_text(const char *path) {
    char *text = NULL;
    size_t room = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &room, '\0', file) < 0)
        fail("cannot read %s", path);
    fclose(file);
    return text;
}

double resident_bytes(void) {
    /* Growth could otherwise hide in what the heap has freed but kept. */
    malloc_trim(0);
    char *text = read_text("/proc/self/statm");
    double pages = strtod(text + strcspn(text, " "), NULL);
    free(text);
    if (pages <= 0)
        fail("/proc/self/statm gives no resident size");
    return pages * (double)sysconf(_SC_PAGESIZE);
}

void *resident_memory(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        fail("the host has no room for %zu bytes", size);
    /* The compiler would turn malloc and memset into calloc, which touches nothing. */
    explicit_bzero(memory, size);
    return memory;
}

const char *kernel_source(void) {
    return read_text(setting("BENCH_KERNELS"));
}

static const struct workload *find(const struct workload *list, const char *name) {
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->name ? list : NULL;
}

int main(int count, char **words) {
    size_t numbers[5] = {0};
    if (count < 3 || count > 8)
        fail("usage: %s MEMORY WORKLOAD [NUMBER]...", words[0]);
    for (int i = 3; i < count; i++)
        numbers[i - 3] = strtoul(words[i], NULL, 10);
    const struct workload *workload = find(common_workloads, words[2]);
    if (!workload && !(workload = find(own_workloads, words[2])))
        fail("there is no workload named %s", words[2]);
    open_device(words[1]);
    workload->run(numbers);
    return 0;
}
