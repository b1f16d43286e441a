# What the runtime needs from the system (see .ci/make/packages.mk).

runtime.modules := $(if $(filter linux,$(PLATFORM)),liburing)
runtime.libs := -lm $(if $(filter windows,$(PLATFORM)),-lws2_32 -lntdll -lbcrypt -lcrypt32 -lsynchronization)
debian.liburing := liburing-dev
