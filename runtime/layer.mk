# What the runtime needs from the system (see .ci/make/packages.mk).

runtime.modules := $(if $(filter linux,$(PLATFORM)),liburing)
runtime.libs := -lm $(if $(filter windows,$(PLATFORM)),-lws2_32 -lntdll -lbcrypt -lcrypt32 -lsynchronization)
debian.liburing := liburing-dev

# macOS hides IPv6's packet information without this.
runtime.cflags := $(if $(APPLE),-D__APPLE_USE_RFC_3542)

# LIBKQUEUE=yes adds the kqueue back end on Linux, so that it can be tested there.
ifeq ($(PLATFORM)-$(LIBKQUEUE),linux-yes)
runtime.modules += libkqueue
runtime.cflags += -DWF_LIBKQUEUE
runtime.borrowed := runtime/io/readiness/kqueue_bsd.c
endif
