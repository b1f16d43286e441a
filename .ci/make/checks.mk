# The checks that .ci/run makes beside `make test`. FILES="..." limits format, tidy and
# task-lint to those sources.

C_FILES := $(or $(FILES),$(call files_under,$(SOURCE_FOLDERS),*.[ch]))
C_SOURCES := $(call native,$(filter %.c,$(C_FILES)))
PYTHON_FILES := conftest.py runtime/lint/weft-lint $(call files_under,.ci $(SOURCE_FOLDERS),*.py)
TYPED_FILES := $(foreach path,$(filter-out conftest.py,$(PYTHON_FILES)), \
                   $(if $(findstring /tests/,$(path)),,$(path)))

# The checkers do not enforce the order of the layers, so one set of flags serves a whole folder.
top_folder = $(firstword $(subst /, ,$1))
check_flags = $(LANGUAGE) $($1.test_includes) $(examples.includes) \
              $(call module_flags,--cflags,libpq)

.PHONY: lint format check-format tidy task-lint check-python check-warnings test-asan test-tsan
lint: check-format check-python task-lint tidy

format:
	@clang-format -i $(C_FILES)

check-format:
	@clang-format --dry-run --Werror $(C_FILES)

check-python:
	@$(PYTHON) -m flake8 $(PYTHON_FILES)
	@$(PYTHON) -m mypy --cache-dir $(BUILD)/mypy --no-error-summary $(TYPED_FILES)

TASK_LINTS := $(SOURCE_FOLDERS:%=task-lint/%)
# cmocka's assertions jump out of a test, which the analyser cannot see, so it skips the tests.
TIDIES := $(addprefix tidy/,$(filter-out %_test.c,$(C_SOURCES)))
.PHONY: $(TASK_LINTS) $(TIDIES)
task-lint: $(TASK_LINTS)
tidy: $(TIDIES)

$(TASK_LINTS): task-lint/%:
	@grep -l WF_TASK /dev/null $(filter $*/%,$(C_SOURCES)) | \
	    xargs -r sh -c 'runtime/lint/weft-lint "$$@" -- $(call check_flags,$*)' weft-lint

# Even with --quiet, it counts aloud the warnings in system headers that it does not show.
$(TIDIES): tidy/%:
	@clang-tidy --quiet $* -- $(call check_flags,$(call top_folder,$*)) -fno-caret-diagnostics

# gcc finds most when it optimises, and shares the objects of `make test`; clang need not.
check-warnings:
	@$(MAKE) CC=gcc WERROR=yes all test-programs
	@$(MAKE) CC=clang WERROR=yes VARIANT=debug CFLAGS='-O0 -g0' BUILD=$(BUILD)/clang all test-programs

test-asan test-tsan: test-%:
	@$(MAKE) VARIANT=$* BUILD=$(BUILD)/$* test-c ARGS=--pairwise
