# What the TLS layer needs from the system (see .ci/make/packages.mk).

tls.modules := openssl
tls.test_packages :=
debian.openssl := libssl-dev
