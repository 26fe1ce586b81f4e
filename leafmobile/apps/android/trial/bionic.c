// Enough of Android's C library for glibc to load a runtime's x86-64 library, unchanged.
// That library asks libc.so, libm.so and libdl.so for symbols of the version LIBC; this file is all three.
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

// What is not written below means the same in both, and on x86-64 its structures have the same sizes.
// forwards.s has a line for each such function that the library imports.
__asm__(".macro forward name, version, target\n"
        ".globl bionic_\\name\n.type bionic_\\name,@function\n"
        "bionic_\\name: jmp \\target@PLT\n"
        ".symver bionic_\\name,\\name@\\version\n"
        ".endm\n.text\n.include \"forwards.s\"");

#define BIONIC(name) __attribute__((symver(#name "@LIBC")))

// Bionic's stdin, stdout and stderr are the three elements of this array.
BIONIC(__sF) char bionic_streams[3][152];

static FILE *stream(void *file) {
    return file == bionic_streams[1] ? stdout : file == bionic_streams[2] ? stderr : file;
}

BIONIC(fflush) int bionic_fflush(void *file) { return fflush(stream(file)); }

BIONIC(fputc) int bionic_fputc(int character, void *file) { return fputc(character, stream(file)); }

BIONIC(fwrite) size_t bionic_fwrite(const void *data, size_t size, size_t count, void *file) {
    return fwrite(data, size, count, stream(file));
}

BIONIC(vfprintf) int bionic_vfprintf(void *file, const char *format, va_list arguments) {
    return vfprintf(stream(file), format, arguments);
}

BIONIC(fprintf) int bionic_fprintf(void *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int written = bionic_vfprintf(file, format, arguments);
    va_end(arguments);
    return written;
}

BIONIC(sysconf) long bionic_sysconf(int name) {
    switch (name) {
    case 0x27:
    case 0x28: return sysconf(_SC_PAGESIZE);
    case 0x60: return sysconf(_SC_NPROCESSORS_CONF);
    case 0x61: return sysconf(_SC_NPROCESSORS_ONLN);
    default: abort();
    }
}

BIONIC(strerror_r) int bionic_strerror_r(int error, char *text, size_t size) {
    snprintf(text, size, "%s", strerror(error));
    return 0;
}

// With AVX-512 the runtime makes 64-byte aligned loads from blocks that it only asked to align to 32.
#define WIDEST_VECTOR 64

BIONIC(memalign) void *bionic_memalign(size_t alignment, size_t size) {
    return memalign(MAX(alignment, WIDEST_VECTOR), size);
}

BIONIC(posix_memalign) int bionic_posix_memalign(void **block, size_t alignment, size_t size) {
    return posix_memalign(block, MAX(alignment, WIDEST_VECTOR), size);
}

BIONIC(__errno) int *bionic_errno(void) { return &errno; }

BIONIC(__strlen_chk) size_t bionic_strlen_chk(const char *text, size_t size) { return strnlen(text, size); }

// The runtime does without XNNPACK, and so without a phone's kernels, unless it learns Android's version.
BIONIC(__system_property_get) int bionic_property(const char *name, char *value) {
    return strlen(strcpy(value, strcmp(name, "ro.build.version.sdk") == 0 ? "35" : ""));
}

BIONIC(android_set_abort_message) void bionic_abort_message(const char *message) { fputs(message, stderr); }

int __android_log_vprint(int priority, const char *tag, const char *format, va_list arguments) {
    vfprintf(stderr, format, arguments);
    return fputc('\n', stderr);
}

int __android_log_print(int priority, const char *tag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int written = __android_log_vprint(priority, tag, format, arguments);
    va_end(arguments);
    return written;
}

int __android_log_write(int priority, const char *tag, const char *text) {
    return __android_log_print(priority, tag, "%s", text);
}
