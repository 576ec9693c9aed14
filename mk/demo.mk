# Whoever asks for the demo is waiting for it, so build on every core.
ifneq ($(filter demo,$(MAKECMDGOALS)),)
MAKEFLAGS += -j$(shell nproc)
endif

.PHONY: demo
demo: $(BUILD)/nearcast ## measure plain pub/sub and nearcast over one thin link
	@lab/demo.sh $<
