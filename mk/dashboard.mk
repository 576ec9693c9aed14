# The dashboard and the JavaScript client are built into the program.

DASHBOARD := $(wildcard dashboard/*.html dashboard/*.css dashboard/*.js dashboard/*.svg) \
	browser/nearcast.js

$(BUILD)/net/http/assets.o net/http/assets.c.tidy: $(BUILD)/dashboard.inc
$(BUILD)/dashboard.inc: $(DASHBOARD) dashboard
	@mkdir -p $(@D)
	@for file in $(DASHBOARD); do \
		name=$${file##*/}; \
		echo "{\"/$${name%index.html}\", TYPE_$${file##*.}, (const unsigned char[]){"; \
		od -An -v -tu1 $$file | sed 's/[0-9][0-9]*/&,/g'; \
		echo "0}},"; done >$@
