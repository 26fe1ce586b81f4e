// Enough of Android's C library for glibc to load the runtime's Arm libraries unchanged, on one thread.
// They ask libc.so, libm.so and libdl.so for symbols of the version LIBC, and this file is all three.
#define _GNU_SOURCE
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// forwards.s has a line for each imported function that is not written below, and so means the same in both.
__asm__(".macro forward name, version, target\n"
        ".globl bionic_\\name\n.type bionic_\\name,%function\n"
        "bionic_\\name: b \\target\n"
        ".symver bionic_\\name,\\name@\\version\n"
        ".endm\n.text\n.include \"forwards.s\"");

#define BIONIC(name) __attribute__((symver(#name "@LIBC")))

// Bionic's locks are smaller than glibc's, which would write past them. One thread needs none.
#define NOTHING(name) BIONIC(name) int bionic_##name(void) { return 0; }
NOTHING(pthread_mutex_init)
NOTHING(pthread_mutex_lock)
NOTHING(pthread_mutex_unlock)
NOTHING(pthread_mutex_destroy)
NOTHING(pthread_cond_signal)
NOTHING(pthread_cond_broadcast)
NOTHING(pthread_cond_destroy)

// The runtime writes to a stream only to log, so all of that goes to stderr.
BIONIC(__sF) char bionic_streams[3][152];
NOTHING(fflush)
NOTHING(fprintf)

BIONIC(fputc) int bionic_fputc(int character, void *file) { return fputc(character, stderr); }

BIONIC(fwrite) size_t bionic_fwrite(const void *data, size_t size, size_t count, void *file) {
    return fwrite(data, size, count, stderr);
}

BIONIC(vfprintf) int bionic_vfprintf(void *file, const char *format, va_list arguments) {
    return vfprintf(stderr, format, arguments);
}

int __android_log_vprint(int priority, const char *tag, const char *format, va_list arguments) {
    return vfprintf(stderr, format, arguments);
}

BIONIC(sysconf) long bionic_sysconf(int name) {
    enum { PAGESIZE = 0x27, PAGE_SIZE, PROCESSORS = 0x60, PROCESSORS_ONLINE };
    if (name == PAGESIZE || name == PAGE_SIZE) return getpagesize();
    if (name == PROCESSORS || name == PROCESSORS_ONLINE) return 1;
    abort();
}

BIONIC(__stack_chk_guard) unsigned long bionic_stack_guard;

BIONIC(__errno) int *bionic_errno(void) { return &errno; }

BIONIC(__strlen_chk) size_t bionic_strlen_chk(const char *text, size_t size) { return strnlen(text, size); }

BIONIC(__system_property_get) int bionic_property(const char *name, char *value) {
    return strlen(strcpy(value, strcmp(name, "ro.build.version.sdk") == 0 ? "26" : ""));
}
