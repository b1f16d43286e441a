# What the runtime needs from the system (see .ci/make/packages.mk).

runtime.modules := $(if $(filter linux,$(PLATFORM)),liburing)
runtime.libs := -lm
debian.liburing := liburing-dev
