# Installs the libraries, and makes the source tarball.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

# The installed files name both, so a relative one would hold only in this folder.
ifneq ($(and $(filter install uninstall,$(MAKECMDGOALS)),$(filter-out /%,$(firstword $(PREFIX)) $(firstword $(LIBDIR)))),)
$(error PREFIX and LIBDIR must be absolute paths, but are '$(PREFIX)' and '$(LIBDIR)')
endif

lib_folder := $(DESTDIR)$(LIBDIR)
header_folder := $(DESTDIR)$(PREFIX)/include/weft
program_folder := $(DESTDIR)$(PREFIX)/bin
PUBLIC_HEADERS := $(wildcard $(LAYERS:%=%/include/weft/*.h))

# A program finds the shared libraries by itself, with neither ldconfig nor LD_LIBRARY_PATH. The
# system's own folders are always searched.
RUN_PATH_FLAG := -Wl,-rpath,$${libdir}
run_path := $(if $(filter /lib% /usr/lib%,$(LIBDIR)),,$(RUN_PATH_FLAG))

# $(call pkg_config_file,LAYER), as arguments for printf.
pkg_config_file = 'prefix=$(PREFIX)' 'libdir=$(LIBDIR)' '' 'Name: weft-$1' \
    'Description: The $1 layer of Weft, a C framework for network services' 'Version: $(VERSION)' \
    'Requires: $(addprefix weft-,$(firstword $($1.below)))' 'Requires.private: $($1.modules)' \
    'Cflags: -I$${prefix}/include -pthread' 'Libs: -L$${libdir} $(run_path) -lweft-$1 -pthread' \
    'Libs.private: $($1.libs)'

INSTALLS := $(LAYERS:%=install-%)
.PHONY: install $(INSTALLS) uninstall dist test-install
install: $(INSTALLS)
	mkdir -p '$(header_folder)' '$(program_folder)' '$(lib_folder)/cmake/Weft'
	@install -m 644 $(PUBLIC_HEADERS) '$(header_folder)'
	install -m 755 runtime/lint/weft-lint '$(program_folder)'
	for name in WeftConfig.cmake WeftConfigVersion.cmake; do \
	    sed -e 's|@LAYERS@|$(LAYERS)|; s|@INCLUDE@|$(PREFIX)/include|; s|@SHARED@|$(SHARED)|' \
	        -e 's|@VERSION@|$(VERSION)|; s|@ABI@|$(ABI)|' \
	        .ci/make/$$name.in >'$(lib_folder)/cmake/Weft/'$$name || exit; \
	done

$(INSTALLS): install-%: $(BUILD)/lib/libweft-%.a $(BUILD)/lib/libweft-%$(SHARED)
	@mkdir -p '$(lib_folder)/pkgconfig'
	install -m 644 $< '$(lib_folder)'
	install -m 755 $(lastword $^) '$(lib_folder)/$(call versioned,libweft-$*$(SHARED))'
	@ln -sf $(call versioned,libweft-$*$(SHARED)) '$(lib_folder)/libweft-$*$(SHARED)'
	@printf '%s\n' $(call pkg_config_file,$*) >'$(lib_folder)/pkgconfig/weft-$*.pc'

installed_files = libweft-$1.a libweft-$1$(SHARED) $(call versioned,libweft-$1$(SHARED)) \
                  pkgconfig/weft-$1.pc
uninstall:
	rm -rf '$(header_folder)' '$(lib_folder)/cmake/Weft' '$(program_folder)/weft-lint'
	rm -f $(foreach layer,$(LAYERS),$(patsubst %,'$(lib_folder)/%',$(call installed_files,$(layer))))

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=weft-$(VERSION)/ --output=$(BUILD)/weft-$(VERSION).tar.gz HEAD

test-install: needs-pytest
	$(RUN_TESTS) examples/tests/install/test_install.py
