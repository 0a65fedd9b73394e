// hipRTC over NVRTC. It makes cubins for the first GPU, or for `sm_90` where there is none.
#include <nvrtc.h>

#include <cstdio>
#include <string_view>
#include <vector>

#include "stand_in.h"

using namespace stand_in;

asm(".pushsection .rodata\n"
    "amd_builtins: .incbin \"amd_builtins.h\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char amd_builtins[];

namespace {

void* load_nvrtc() {
    void* library = open_library("HIP_STAND_IN_NVRTC", {"/usr/local/cuda/lib64/libnvrtc.so",
                                                        "libnvrtc.so.13", "libnvrtc.so.12"});
    void* get_version = library ? dlsym(library, "nvrtcVersion") : nullptr;
    Dl_info found;
    if (!get_version || !dladdr(get_version, &found)) {
        std::fputs("hip stand-in: no NVRTC; set HIP_STAND_IN_NVRTC to its file\n", stderr);
        return nullptr;
    }
    // NVRTC finds its builtins outside the loader's path only if they are loaded already.
    int major = 0, minor = 0;
    reinterpret_cast<decltype(&nvrtcVersion)>(get_version)(&major, &minor);
    std::string builtins = found.dli_fname;
    builtins.erase(builtins.rfind('/') + 1);
    builtins += "libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor);
    dlopen(builtins.c_str(), RTLD_NOW);
    return library;
}

void* nvrtc_symbol(const char* name) {
    static void* const library = load_nvrtc();
    return library ? dlsym(library, name) : nullptr;
}

// Calls NVRTC. hipRTC took its statuses from it.
template <class Function, class... Arguments>
hiprtcResult nvrtc(const char* name, Arguments... arguments) {
    void* address = nvrtc_symbol(name);
    if (!address) return HIPRTC_ERROR_INTERNAL_ERROR;
    nvrtcResult result = reinterpret_cast<Function*>(address)(arguments...);
    return result <= NVRTC_ERROR_INTERNAL_ERROR ? hiprtcResult(result)
                                                : HIPRTC_ERROR_INTERNAL_ERROR;
}
#define NVRTC(name, ...) nvrtc<decltype(name)>(#name, __VA_ARGS__)

nvrtcProgram program_of(hiprtcProgram program) { return reinterpret_cast<nvrtcProgram>(program); }

std::string real_architecture() {
    try {
        int major = 0, minor = 0;
        FORWARD(cuInit, 0);
        FORWARD(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
        FORWARD(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
        return "sm_" + std::to_string(major) + std::to_string(minor);
    } catch (Failure) {
        return "sm_90";
    }
}

// Macros that put NVRTC's texture functions out of reach, so that a source gets the software form.
std::string without_nvrtc_textures() {
    std::string macros;
    auto hide = [&](const std::string& stem, std::initializer_list<const char*> endings) {
        for (const char* ending : endings) {
            macros += "#define " + stem + ending + " stand_in_" + stem + ending + "\n";
        }
    };
    for (std::string shape :
         {"1D", "2D", "3D", "1DLayered", "2DLayered", "Cubemap", "CubemapLayered"}) {
        hide("tex" + shape, {"", "Lod", "Grad", "fetch", "gather"});
        hide("surf" + shape, {"read", "write"});
    }
    hide("cudaAddressMode", {"Wrap", "Clamp", "Mirror", "Border"});
    hide("cudaFilterMode", {"Point", "Linear"});
    hide("cudaReadMode", {"ElementType", "NormalizedFloat"});
    hide("cudaBoundaryMode", {"Zero", "Clamp", "Trap"});
    hide("cuda",
         {"TextureAddressMode", "TextureFilterMode", "TextureReadMode", "SurfaceBoundaryMode"});
    return macros;
}

// Adds NVRTC's form of one option, and returns whether there is such a thing.
bool translate_option(std::string_view option, std::vector<std::string>& options) {
    auto starts_with = [&](std::string_view start) {
        return option.substr(0, start.size()) == start;
    };
    if (starts_with("--offload-arch=gfx")) {
        options.push_back("--gpu-architecture=" + real_architecture());
    } else if (starts_with("-DANYGPU_MAX_REGISTERS=")) {
        options.push_back("--maxrregcount" + std::string(option.substr(option.find('='))));
    } else if (option.find("_of_hip") != option.npos) {
        return true;  // It moves one of hipRTC's own names aside, and NVRTC's are CUDA's already.
    } else if (starts_with("-std=") || starts_with("-D") || starts_with("-U") ||
               starts_with("-I")) {
        options.emplace_back(option);
    } else if (option == "-ffp-contract=off") {
        options.push_back("--fmad=false");
    } else if (option == "-fapprox-func") {
        options.push_back("--use_fast_math");
    } else if (option == "-header-include-file" || starts_with("/proc/self/fd/") ||
               option == "-sys-header-deps") {
        return true;  // NVRTC cannot list what it read, so such a module is not cached.
    } else if (option == "-Xclang" || option == "-disable-pragma-debug-crash") {
        return true;  // NVRTC has no such pragma.
    } else {
        // Fast math covers these.
        return option == "-freciprocal-math" || option == "-fgpu-flush-denormals-to-zero" ||
               option == "-fno-hip-fp32-correctly-rounded-divide-sqrt";
    }
    return true;
}

}  // namespace

const char* hiprtcGetErrorString(hiprtcResult result) {
    switch (result) {
        case HIPRTC_ERROR_COMPILATION:
            return "HIPRTC_ERROR_COMPILATION";
        case HIPRTC_ERROR_INVALID_OPTION:
            return "HIPRTC_ERROR_INVALID_OPTION";
        default:
            return "HIPRTC_ERROR_INTERNAL_ERROR";
    }
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram* out, const char* source, const char* name,
                                 int count, const char** texts, const char** names) {
    std::string whole = amd_builtins + without_nvrtc_textures() + "#line 1\n" + source;
    auto program = reinterpret_cast<nvrtcProgram*>(out);
    return NVRTC(nvrtcCreateProgram, program, whole.c_str(), name, count, texts, names);
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
    return NVRTC(nvrtcDestroyProgram, reinterpret_cast<nvrtcProgram*>(program));
}

hiprtcResult hiprtcAddNameExpression(hiprtcProgram program, const char* expression) {
    return NVRTC(nvrtcAddNameExpression, program_of(program), expression);
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char** given) {
    std::vector<std::string> options = {"--device-as-default-execution-space", "--device-int128"};
    for (int index = 0; index < count; ++index) {
        if (!translate_option(given[index], options)) return HIPRTC_ERROR_INVALID_OPTION;
    }
    std::vector<const char*> pointers;
    for (const std::string& option : options) pointers.push_back(option.c_str());
    return NVRTC(nvrtcCompileProgram, program_of(program), int(pointers.size()), pointers.data());
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram program, const char* expression,
                                  const char** name) {
    return NVRTC(nvrtcGetLoweredName, program_of(program), expression, name);
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* bytes) {
    return NVRTC(nvrtcGetProgramLogSize, program_of(program), bytes);
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) {
    return NVRTC(nvrtcGetProgramLog, program_of(program), log);
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* bytes) {
    return NVRTC(nvrtcGetCUBINSize, program_of(program), bytes);
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) {
    return NVRTC(nvrtcGetCUBIN, program_of(program), code);
}
