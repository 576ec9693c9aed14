# Every update passes through these files, so the program is linked with their calls inlined. Their
# objects also hold ordinary code, with which the tests link quickly. clang cannot make such objects.

UPDATE_PATH := common/span_table core/spread core/state/item core/value/value \
	core/clients/audience core/clients/check core/clients/delivery core/clients/subscriber \
	query/query source/item source/prefetch source/publish source/published \
	source/journal/journal net/resp/burst net/mqtt/burst \
	net/io/connection_memory net/io/connection_output net/io/connection_room \
	net/io/flow net/io/wakeups

ifeq ($(SANITIZE)$(findstring clang,$(CC))$(filter -flto%,$(CFLAGS)),)
$(UPDATE_PATH:%=$(BUILD)/%.o): COMPILE += -flto -ffat-lto-objects
LINK += $(if $(filter $(BUILD)/nearcast,$@),-flto -flto-partition=one,-fno-lto)
endif
