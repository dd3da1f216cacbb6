/* Discovery, selectors, and the choice of a provider. */
#include "support.h"

#include <CL/cl_ext.h>
#include <ctype.h>
#include <unistd.h>

static usmcl_device_info describe(uint32_t device) {
    usmcl_device_info info = {.struct_size = sizeof info};
    SUCCEEDS(usmcl_device_describe(device, &info));
    return info;
}

static uint32_t selected(const char *selector) {
    uint32_t device;
    SUCCEEDS(usmcl_device_select(selector, &device));
    return device;
}

TEST(a_device_is_described_as_its_driver_describes_it) {
    const usmcl_device_info info = test_device();
    cl_device_id raw = raw_of(test_context(), USMCL_RAW_DEVICE);
    char name[256];
    cl_ulong largest;
    cl_uint units;
    clGetDeviceInfo(raw, CL_DEVICE_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(raw, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL);
    clGetDeviceInfo(raw, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    ck_assert(*info.name && *info.platform && *info.vendor && *info.driver_version);
    CONTAINS(name, info.name);
    CONTAINS(info.version, "OpenCL ");
    ck_assert(info.max_allocation == largest && info.compute_units == units && info.global_memory);
}

TEST(the_five_classes_of_usm_are_the_drivers_claims) {
    const usmcl_device_info info = test_device();
    const uint32_t found[] = {info.host_access, info.device_access, info.shared_access,
                              info.cross_device_access, info.system_access};
    const bool has_usm = test_has_extension("cl_intel_unified_shared_memory");
    for (cl_uint i = 0; i < LENGTH(found); i++) {
        cl_bitfield claim = 0;
        if (has_usm) /* The five queries have consecutive numbers. */
            clGetDeviceInfo(raw_of(test_context(), USMCL_RAW_DEVICE),
                            CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL + i, sizeof claim, &claim, NULL);
        ck_assert_uint_eq(found[i], claim);
    }
    ck_assert(has_usm == (info.device_access != 0));
}

TEST(selectors_match_a_type_a_platform_a_name_or_a_number_in_any_case) {
    const uint32_t device = device_of(test_context());
    const usmcl_device_info info = describe(device);
    const char *const types[] = {"", "cPu", "GPU", "Accelerator", "custom"};
    ck_assert_uint_eq(describe(selected(types[info.type])).type, info.type);

    char text[256];
    snprintf(text, sizeof text, "%s", info.platform + 1);
    for (char *c = text; *c; c++)
        *c = (char)(isupper(*c) ? tolower(*c) : toupper(*c));
    ck_assert_str_eq(describe(selected(text)).platform, info.platform);
    ck_assert_str_eq(describe(selected(info.name + 1)).name, info.name);
    snprintf(text, sizeof text, "#%u", device);
    ck_assert_uint_eq(selected(text), device);
    ck_assert(selected(NULL) == device && selected("") == device);
}

TEST(a_selector_that_matches_nothing_lists_the_devices) {
    const usmcl_device_info info = test_device();
    const char *const selectors[] = {"no such thing", "#4000", "#4294967296", "#-1",
                                     "#0x",           "#",     "%s%n"};
    for (size_t i = 0; i < LENGTH(selectors); i++) {
        usmcl_context context;
        FAILS(usmcl_context_create(selectors[i], &context), USMCL_ERROR_NOT_FOUND, selectors[i],
              info.name, info.platform);
    }
}

TEST(a_device_number_past_the_count_is_refused) {
    uint32_t count;
    SUCCEEDS(usmcl_device_count(&count));
    FAILS(usmcl_device_describe(count, &SIZED(usmcl_device_info)), USMCL_ERROR_NOT_FOUND, "device");
}

TEST_ALONE(an_argument_wins_over_usmcl_device, "USMCL_DEVICE=no such thing") {
    uint32_t device;
    FAILS(usmcl_device_select(NULL, &device), USMCL_ERROR_NOT_FOUND, "no such thing", "USMCL_DEVICE");
    FAILS(usmcl_device_select("", &device), USMCL_ERROR_NOT_FOUND, "no such thing");
    ck_assert_uint_eq(selected("#0"), 0);
}

TEST_ALONE(no_driver_means_no_devices_and_a_message_that_says_so, "OCL_ICD_FILENAMES", "USMCL_DEVICE") {
    char empty[] = P_tmpdir "/usmcl-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(empty));
    setenv("OCL_ICD_VENDORS", empty, 1);
    uint32_t count = 9;
    usmcl_context context;
    const int32_t status = usmcl_device_count(&count);
    rmdir(empty);
    SUCCEEDS(status);
    ck_assert_uint_eq(count, 0);
    FAILS(usmcl_context_create(NULL, &context), USMCL_ERROR_NOT_FOUND, "driver");
}

static const char *discover(void *counts, uint32_t index) {
    usmcl_context context;
    TRY(usmcl_device_count((uint32_t *)counts + index));
    TRY(usmcl_context_create(NULL, &context));
    TRY(usmcl_context_release(context));
    return NULL;
}

/* Without a lock, all but the first can see no device on PoCL. */
TEST_ALONE(first_discovery_from_eight_threads_finds_the_devices) {
    uint32_t counts[THREADS];
    run_threads(discover, counts);
    for (size_t i = 0; i < THREADS; i++)
        ck_assert(counts[i] > 0 && counts[i] == counts[0]);
}

TEST_ALONE(an_unknown_provider_is_refused_with_the_known_ones, "USMCL_PROVIDER=cuda") {
    usmcl_context context;
    FAILS(usmcl_context_create(NULL, &context), USMCL_ERROR_VALUE, "USMCL_PROVIDER", "cuda", "usm",
          "svm", "buffer");
}

TEST_ALONE(a_forced_provider_is_never_swapped_for_another, "USMCL_PROVIDER=usm") {
    usmcl_context context;
    usmcl_kind_info info = {.struct_size = sizeof info};
    const bool has_usm = describe(selected(NULL)).device_access;
    if (!has_usm) {
        FAILS(usmcl_context_create(NULL, &context), USMCL_ERROR_UNSUPPORTED, "USMCL_PROVIDER=usm");
        return;
    }
    SUCCEEDS(usmcl_context_create(NULL, &context));
    SUCCEEDS(usmcl_kind_describe(context, USMCL_KIND_DEVICE, &info));
    ck_assert_str_eq(info.provider, "usm");
    release(context);
}
