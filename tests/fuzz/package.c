/* Fuzzes the reader of saved programs: as the input is, and with a right checksum after it. */
#include "program/package.h"
#include "fuzz.h"
#include "support/hash.h"

static bool rewrite(const void *data, size_t size, struct ucl_text *bytes) {
    struct ucl_package package;
    bool read = !ucl_package_read(&(usmcl_part){data, size}, &package);
    if (read) {
        use_catalog(&package.catalog);
        ucl_package_write(&package, bytes);
    }
    ucl_catalog_free(&package.catalog);
    return read;
}

/* The first writing may change the format; the second must change nothing. */
static void read_back(const void *data, size_t size) {
    struct ucl_text first = {0}, second = {0};
    if (ucl_package_claimed(&(usmcl_part){data, size}) && rewrite(data, size, &first)) {
        REQUIRE(rewrite(first.data, first.size, &second));
        REQUIRE(first.size == second.size && !memcmp(first.data, second.data, first.size));
    }
    free(first.data);
    free(second.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t sum = ucl_hash(data, size);
    char *sealed = malloc(size + sizeof sum);
    REQUIRE(sealed);
    memcpy(mempcpy(sealed, data, size), &sum, sizeof sum);
    read_back(data, size);
    read_back(sealed, size + sizeof sum);
    free(sealed);
    return 0;
}
