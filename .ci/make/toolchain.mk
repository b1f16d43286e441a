# The compiler, the platform and the flags of each variant. CFLAGS, CPPFLAGS and LDFLAGS are the
# user's, and come last.

VARIANT ?= release
BUILD ?= build$(if $(filter release,$(VARIANT)),,/$(VARIANT))
PKG_CONFIG ?= pkg-config

MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || uname -s | tr A-Z a-z)
COMPILER := $(if $(findstring clang,$(shell $(CC) --version 2>/dev/null)),clang,gcc)
PLATFORM := $(if $(findstring linux,$(MACHINE)),linux,$(if $(findstring mingw,$(MACHINE)),windows,bsd))

APPLE := $(findstring darwin,$(MACHINE))$(findstring macos,$(MACHINE))

# Debian's packages are for its own Python, whereas that of macOS is old.
PYTHON ?= $(firstword $(if $(APPLE),,$(wildcard /usr/bin/python3)) python3)

# A shared library finds those of the earlier layers beside itself. $(call versioned,FILE) is the
# name under which programs load it; until 1.0, each minor version may change the interface.
ABI := $(basename $(VERSION))
ifeq ($(APPLE),)
SHARED := .so
versioned = $1.$(ABI)
SHARED_FLAGS = -shared -Wl,-soname,$(call versioned,$(@F)) -Wl,-rpath,'$$ORIGIN'
else
SHARED := .dylib
versioned = $(1:.dylib=.$(ABI).dylib)
SHARED_FLAGS = -dynamiclib -Wl,-install_name,@rpath/$(call versioned,$(@F)) -Wl,-rpath,@loader_path
endif

EXE := $(if $(filter windows,$(PLATFORM)),.exe)

# A source whose name ends in a platform's suffix, or in that and _test, is built only there.
foreign.linux := %_bsd.c %_windows.c
foreign.bsd := %_linux.c %_windows.c
foreign.windows := %_linux.c %_bsd.c %_posix.c
native = $(filter-out $(foreign.$(PLATFORM)) $(foreign.$(PLATFORM):.c=_test.c),$1)

# $(call files_under,FOLDERS,PATTERN), at any depth.
files_under = $(foreach entry,$(wildcard $(1:%=%/*/.)),$(call files_under,$(entry:/.=),$2)) \
              $(wildcard $(1:%=%/$2))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition \
            -Wformat=2 -Wno-format-nonliteral -Wundef -Wvla -Wpointer-arith -Wwrite-strings \
            -Werror=implicit-function-declaration $(if $(filter yes 1,$(WERROR)),-Werror)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE

flags.release := -O2 -g -DNDEBUG
flags.debug := -Og -g
flags.asan := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
flags.tsan := -O1 -g -fsanitize=thread
ifndef flags.$(VARIANT)
$(error VARIANT is '$(VARIANT)', but must be release, debug, asan or tsan)
endif

# The current worker is thread-local and read by nearly every call, and calls inside a library must
# stay direct. Without these, position-independent code pays for both.
code.linux := -ftls-model=initial-exec -fno-semantic-interposition -fno-plt
link.linux := -Wl,--as-needed
link.macos := -Wl,-dead_strip_dylibs
link.bsd := $(if $(APPLE),$(link.macos),$(link.linux))
link.windows := -static

# gcc would clear and copy a struct of a hundred bytes with `rep`, which takes longer to start than
# memset() takes in all.
code.gcc-x86_64 := -mstringop-strategy=libcall
CODE := $(flags.$(VARIANT)) -pthread -fvisibility=hidden $(code.$(PLATFORM)) \
        $(code.$(COMPILER)-$(firstword $(subst -, ,$(MACHINE))))

# Programs are linked from a second set of objects, under lto/, so that the libraries hold plain
# machine code that any compiler can link. clang would need a linker plug-in that is often absent.
LTO ?= $(if $(filter release-gcc-linux,$(VARIANT)-$(COMPILER)-$(PLATFORM)),yes,no)
LTO_FLAGS := $(if $(filter gcc,$(COMPILER)),-flto=auto,-flto)

COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CODE) -MMD -MP
LINK = $(CC) $(CODE) $(link.$(PLATFORM)) $(CFLAGS) $(LDFLAGS)

# $(call cross_make,FOLDER) is a make that sees only the libraries in FOLDER, for another system.
cross_make = $(MAKE) PKG_CONFIG='env PKG_CONFIG_LIBDIR=$1/lib/pkgconfig pkg-config' \
             VARIANT=debug WERROR=yes

# $(call say,VERB) starts a recipe line with a short note; V=1 shows the command, and -s nothing.
say = @mkdir -p $(@D); $(if $(V),set -x;,$(if $(SILENT),,printf '  %-5s %s\n' $1 $@;))
