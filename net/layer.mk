# What the network layer needs from the system (see .ci/make/packages.mk).

net.modules := libcares
net.test_packages :=
debian.libcares := libc-ares-dev
