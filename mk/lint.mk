# FILES="a.c b.c" narrows `format` and `lint-c`.

FILES ?= $(shell find $(wildcard $(FOLDERS) tests bench examples packaging) -name node_modules -prune \
	-o -name '*.[ch]' -print)
TIDY_RUNS := $(addsuffix .tidy,$(filter %.c,$(FILES)))

.PHONY: format lint lint-c lint-format lint-layers lint-js lint-python lint-shell $(TIDY_RUNS)
format: ## format the C sources
	@clang-format -i $(FILES)

lint: lint-c lint-layers lint-js lint-python lint-shell ## run every linter and type check
lint-c: lint-format $(TIDY_RUNS)

lint-layers: $(OBJECTS)
	@.ci/check-layers $(BUILD)

lint-format:
	@clang-format --dry-run --Werror $(FILES)

$(TIDY_RUNS): %.tidy:
	@clang-tidy --quiet $* -- $(LANGUAGE) -Iclient -fno-caret-diagnostics

lint-js: $(NODE_TOOLS) $(EXAMPLE_MODULES)
	@npm run --silent lint
	@npx tsc -p examples
	@npx prettier --check examples/*.js tests/integrations/clients

lint-python:
	@flake8 examples/*.py tests/integrations/clients
	@flake8 --max-line-length 100 bench/*.py
	@mypy --strict --disable-error-code import --cache-dir $(BUILD)/mypy examples/*.py bench/*.py

lint-shell:
	@shellcheck -x .ci/run .ci/check-layers lab/demo.sh packaging/install-packages packaging/*.bash \
		debian/*.postinst debian/*.prerm debian/*.postrm tests/integrations/*.sh
