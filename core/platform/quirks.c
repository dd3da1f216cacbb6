/* The table of driver quirks. */
#include "platform/quirks.h"
#include <string.h>

static const struct {
    const char *platform; /* the start of its name */
    uint32_t type;        /* 0 is any */
    uint64_t quirks;
} table[] = {
    /* Intel's CPU runtime, 2025.3 and 2026.2: an initial-placement flag gives CL_INVALID_PROPERTY, and
     * each process compiles from scratch. */
    {"Intel(R) OpenCL", USMCL_DEVICE_CPU, UCL_QUIRK_NO_PLACEMENT_FLAGS | UCL_QUIRK_NO_PROGRAM_CACHE},

    /* There, a launch with USM arguments takes twice as long as with the same addresses as system SVM. */
    {"Intel(R) OpenCL", USMCL_DEVICE_CPU, UCL_QUIRK_SLOW_USM_ARGUMENTS},

    /* It starts one worker fewer than there are cores, and counts on a thread in clWaitForEvents. */
    {"Intel(R) OpenCL", USMCL_DEVICE_CPU, UCL_QUIRK_WAITERS_WORK},

    /* PoCL 3.1 and 7.1 compile a kernel again, in some 15 ms, for each new group size. */
    {"Portable Computing Language", 0, UCL_QUIRK_COMPILES_EACH_GROUP_SIZE},

    /* PoCL preprocesses a source for 40 ms before it looks in its cache, but loads a binary in 2 ms. To
     * give a binary, it compiles every kernel. */
    {"Portable Computing Language", USMCL_DEVICE_CPU, UCL_QUIRK_SLOW_PROGRAM_CACHE},

    /* PoCL 7.1: a program that has given its binary runs with its global variables uninitialised. */
    {"Portable Computing Language", USMCL_DEVICE_CPU, UCL_QUIRK_BINARY_SPOILS_GLOBALS},

    /* PoCL 7.1 frees a buffer before it strikes out the address, and takes a new buffer that gets the
     * address in between for the dead one. Its workers let go of a buffer after the command's end. */
    {"Portable Computing Language", USMCL_DEVICE_CPU, UCL_QUIRK_ADDRESSES_OUTLIVE_BUFFERS},

    /* PoCL 7.1 walks a buffer's sub-buffers in an enqueue, with no lock, while its workers free them. Its
     * buffers' addresses are the host's. */
    {"Portable Computing Language", USMCL_DEVICE_CPU, UCL_QUIRK_SUB_BUFFERS_RACE},

    /* These run kernels on the very bytes of a CL_MEM_USE_HOST_PTR buffer. */
    {"Intel(R) OpenCL", USMCL_DEVICE_CPU, UCL_QUIRK_HOST_POINTER_IN_PLACE},
    {"Portable Computing Language", USMCL_DEVICE_CPU, UCL_QUIRK_HOST_POINTER_IN_PLACE},
    {"Oclgrind", USMCL_DEVICE_CPU, UCL_QUIRK_HOST_POINTER_IN_PLACE},

    /* Oclgrind 21.10 answers CL_KERNEL_ATTRIBUTES with stray bytes. */
    {"Oclgrind", 0, UCL_QUIRK_GARBLED_ATTRIBUTES},

    /* A call to it during exit() can corrupt the heap. It runs no work in the background. */
    {"Oclgrind", 0, UCL_QUIRK_NO_CALLS_AT_EXIT},

    /* It has no locks, so making or releasing a buffer must not overlap a command. */
    {"Oclgrind", 0, UCL_QUIRK_NOT_THREAD_SAFE},

    /* NVIDIA 580: an SVM allocation takes 2 ms, and its size again in host RAM. A buffer keeps its
     * address, and clSetKernelArgSVMPointer takes that. It also takes the mapping of a buffer that
     * clCreateBufferNV put in host RAM, but not of a CL_MEM_ALLOC_HOST_PTR one. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU,
     UCL_QUIRK_SLOW_SVM | UCL_QUIRK_FIXED_BUFFER_ADDRESSES | UCL_QUIRK_KERNELS_REACH_PINNED_MEMORY},

    /* NVIDIA 580 copies ordinary host memory at a fraction of the speed of pinned memory. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_SLOW_PAGEABLE_COPIES},

    /* NVIDIA 580 reads up to 64 KiB of ordinary host memory during the enqueue of a copy to the device,
     * whatever the command waits for. It reads pinned memory, and larger sources, in turn. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_READS_SMALL_SOURCES_EARLY},

    /* NVIDIA 580: once a parameter has had an SVM pointer, a NULL one is ignored, and after
     * clSetKernelArg the launch gives CL_INVALID_KERNEL_ARGS. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_ADDRESS_ARGUMENTS_STICK},

    /* NVIDIA 580: clEnqueueFillBuffer with a short pattern takes its offset and size modulo 2^32. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_FILLS_WRAP_AT_4_GIB},

    /* NVIDIA 580 reads a kernel's list of SVM pointers when its own thread submits a launch, and crashes
     * if the list is being replaced just then. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_READS_LISTS_LATE},

    /* NVIDIA 580 never ends a context in which clEnqueueSVMMemFill has run. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_SVM_FILLS_LEAK},

    /* NVIDIA 580: an event adds 2.5 us to a launch. A kernel's fault also fails the commands that
     * follow it, so a later event tells of it. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_SPARE_EVENTS},

    /* NVIDIA 580 takes up to 5 us more for a launch that names no group size. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_PICKS_GROUPS_SLOWLY},

    /* NVIDIA 580: under -cl-kernel-arg-info, a kernel with no parameters gets PTX that ptxas refuses. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_SIGNATURES_NEED_PARAMETERS},

    /* Intel's GPU driver migrates each shared allocation whole. ROCm maps coarse SVM only at its first
     * byte. Rusticl keeps one valid copy of each allocation. */
    {"Intel(R) OpenCL", USMCL_DEVICE_GPU, UCL_QUIRK_MOVES_WHOLE_ALLOCATIONS},
    {"AMD Accelerated Parallel Processing", USMCL_DEVICE_GPU, UCL_QUIRK_MOVES_WHOLE_ALLOCATIONS},
    {"rusticl", USMCL_DEVICE_GPU, UCL_QUIRK_MOVES_WHOLE_ALLOCATIONS},

    /* Rusticl 26.2: an unmap of SVM does nothing. The next launch reads the host's pages, but a copy or
     * a fill into a part of the allocation drops all that the host wrote. */
    {"rusticl", USMCL_DEVICE_GPU, UCL_QUIRK_UNMAPS_LAZILY},

    /* Rusticl 26.2 takes a device address only for a global parameter, as the extension allows. */
    {"rusticl", 0, UCL_QUIRK_CONSTANTS_NEED_BUFFERS},

    /* Given one object twice, the linker of rusticl 22.3 and 26.2 hangs, and Oclgrind 21.10's exits. */
    {"rusticl", 0, UCL_QUIRK_LINKS_AN_OBJECT_ONCE},
    {"Oclgrind", 0, UCL_QUIRK_LINKS_AN_OBJECT_ONCE},

    /* Intel's GPU driver of 2026, on Xe2 and later, stages a copy with ordinary host memory during the
     * enqueue if its wait list is empty. It then blocks, or reads the source ahead of earlier commands. */
    {"Intel(R) OpenCL", USMCL_DEVICE_GPU, UCL_QUIRK_STAGES_COPIES},

    /* Intel's GPU driver allocates beyond its stated limit under a flag. A kernel then needs a build
     * option too, or it reaches the memory through 32-bit offsets. */
    {"Intel(R) OpenCL", USMCL_DEVICE_GPU, UCL_QUIRK_LARGE_ALLOCATIONS_ON_REQUEST},

    /* PoCL 3.1 and 7.1 compile OpenCL C 3.0 by default, where the specification says 1.2. */
    {"Portable Computing Language", 0, UCL_QUIRK_DEFAULTS_TO_NEWEST_LANGUAGE},

    /* The logs of these count a #line directive as a line, and do not obey it. */
    {"NVIDIA CUDA", USMCL_DEVICE_GPU, UCL_QUIRK_LOG_IGNORES_LINE},
    {"Oclgrind", 0, UCL_QUIRK_LOG_IGNORES_LINE},
    {"rusticl", 0, UCL_QUIRK_LOG_IGNORES_LINE},
};

/* The layer may show a hyphen in the place of a space. */
static bool starts_with(const char *name, const char *start) {
    for (; *start; name++, start++)
        if (*name != *start && !(*name == '-' && *start == ' '))
            return false;
    return true;
}

uint64_t ucl_quirks_of(const struct ucl_device *device) {
    uint64_t quirks = 0;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if ((!table[i].type || device->info.type == table[i].type) &&
            starts_with(device->info.platform, table[i].platform))
            quirks |= table[i].quirks;
    /* usmcl's layer gives a GPU shared USM with no concurrent access. A command takes all of an allocation,
     * and of its neighbours in a page. Intel's and PoCL's USM is their own. */
    if (device->info.type == USMCL_DEVICE_GPU && device->info.shared_access &&
        !(device->info.shared_access & USMCL_ACCESS_CONCURRENT) &&
        !starts_with(device->info.platform, "Intel(R) OpenCL") &&
        !starts_with(device->info.platform, "Portable Computing Language"))
        quirks |= UCL_QUIRK_MOVES_WHOLE_ALLOCATIONS | UCL_QUIRK_SMALL_USM_MOVES_TOGETHER;
    /* Rusticl 22.3 aborts unless a binary starts with the number of its format, a 32-bit 1. */
    if (!strcmp(device->info.platform, "rusticl") && !strncmp(device->info.driver_version, "22.", 3))
        quirks |= UCL_QUIRK_ABORTS_ON_FOREIGN_BINARIES;
    return quirks;
}
