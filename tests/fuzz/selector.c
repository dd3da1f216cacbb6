/* Fuzzes the choice of a device. */
#include "fuzz.h"
#include "platform/select.h"
#include <strings.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct ucl_device devices[] = {
        {.info = {.name = "gpu-like cpu",
                  .platform = "Portable Computing Language",
                  .type = USMCL_DEVICE_CPU}},
        {.info = {.name = "H100 %s", .platform = "NVIDIA CUDA", .type = USMCL_DEVICE_GPU}},
        {.info = {.name = "", .platform = "", .type = USMCL_DEVICE_CUSTOM}},
    };
    char *selector = as_string(data, size);
    for (uint32_t count = 0; count <= sizeof devices / sizeof *devices; count++) {
        uint32_t index = count;
        int32_t status = ucl_select(devices, count, selector, &index);
        REQUIRE(status ? status == USMCL_ERROR_NOT_FOUND : index < count);
        REQUIRE(status || strcasecmp(selector, "gpu") != 0 ||
                devices[index].info.type == USMCL_DEVICE_GPU);
    }
    free(selector);
    return 0;
}
