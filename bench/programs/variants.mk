# Builds each program in each way that the benchmarks compare, as a user would: with the compiler
# and the installed library. They are not Bazel targets, so that no other build pays for them.
#
#   make -f bench/programs/variants.mk OUT=DIR DIR/PROGRAM.VARIANT
#
#   plain      no sleds and no agent
#   dormant    sleds that nothing patches
#   stock      sleds and Clang's own runtime
#   agentN     sleds at threshold N, and the agent
#   hooks      GCC's -finstrument-functions, with glibc's empty hooks
#   gcc        the same, with the agent

MAKEFLAGS += --no-builtin-rules
.SECONDARY:
.DELETE_ON_ERROR:

SELF := $(lastword $(MAKEFILE_LIST))
PREFIX := $(OUT)/prefix
OBJECTS := $(OUT)/objects
THRESHOLDS := 1 10 50 200
CC := clang-19
FLAGS := -O2 -D_GNU_SOURCE -MMD -MP -I. -Iinclude -I$(OBJECTS)
AGENT := -L$(PREFIX)/lib -lxray_agent -Wl,-rpath,$(PREFIX)/lib
LINK = $(CC) -fuse-ld=lld -pthread $(filter %.o,$^) -o $@ -Wl,--as-needed -lm -lstdc++

# Objects are kept in a folder for each way to compile them.
compile_plain := $(CC)
compile_hooks := gcc -finstrument-functions
$(foreach n,$(THRESHOLDS),$(eval compile_$n := $(CC) -fxray-instrument -fxray-instruction-threshold=$n))

define objects
$(OBJECTS)/$1/%.o: %.c $(SELF)
	@mkdir -p $$(@D)
	$(compile_$1) $(FLAGS) $$(EXTRA) -c $$< -o $$@
$(OBJECTS)/$1/%.o: %.cc $(SELF)
	@mkdir -p $$(@D)
	$(compile_$1) $(FLAGS) -c $$< -o $$@
$(OBJECTS)/$1/duktape.o: /usr/share/duktape/duktape.c
	@mkdir -p $$(@D)
	$(compile_$1) -O2 -w -c $$< -o $$@
$(OBJECTS)/$1/bench/programs/duktape_main.o: $(DUKTAPE_INCLUDES)
$(OBJECTS)/$1/examples/%.o: EXTRA := -g -fno-inline -fno-optimize-sibling-calls

# Many functions build fast as renamed copies of one object that has a thousand.
$(OBJECTS)/$1/thousand.o: bench/calls/leaves.c bench/calls/leaves.h
	@mkdir -p $$(@D)
	$(compile_$1) -O2 -I. -DTHOUSAND -c $$< -o $$@
$(OBJECTS)/$1/copy%.o: $(OBJECTS)/$1/thousand.o
	objcopy --prefix-symbols=leaf$$*_ $$< $$@
endef

DUKTAPE_INCLUDES := $(addprefix $(OBJECTS)/bench/programs/,duktape.h duk_config.h workload.inc)
$(OBJECTS)/bench/programs/%.h: /usr/share/duktape/%.h
	install -D -m 644 $< $@
$(OBJECTS)/bench/programs/workload.inc: bench/programs/workload.js
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(foreach way,plain hooks $(THRESHOLDS),$(eval $(call objects,$(way))))

in = $(addprefix $(OBJECTS)/$1/,$(addsuffix .o,$2))
copies = $(addprefix copy,$(shell seq $1))

# program NAME, what gets sleds, what never does, what stands in for the agent.
define program
$(OUT)/$1.plain: $(call in,plain,$2 $3 $4)
	$$(LINK)
$(OUT)/$1.dormant: $(call in,1,$2) $(call in,plain,$3 $4)
	$$(LINK)
$(OUT)/$1.stock: $(call in,1,$2) $(call in,plain,$3 $4 bench/programs/stock_xray)
	$$(LINK) -fxray-instrument -fxray-modes=xray-fdr,xray-profiling
$(OUT)/$1.agent%: $(call in,%,$2) $(call in,plain,$3) $(PREFIX)/lib/libxray_agent.so.1
	$$(LINK) $(AGENT)
$(OUT)/$1.hooks: $(call in,hooks,$2) $(call in,plain,$3 $4)
	$$(LINK)
$(OUT)/$1.gcc: $(call in,hooks,$2) $(call in,plain,$3) $(PREFIX)/lib/libxray_agent.so.1
	$$(LINK) $(AGENT)
endef

SHOP := $(addprefix examples/service/,catalog main orders server shop)
$(eval $(call program,duktape,duktape bench/programs/duktape_main))
$(eval $(call program,json,bench/programs/json_main))
$(eval $(call program,shop,$(SHOP),examples/service/load,bench/programs/no_agent))
$(eval $(call program,calls1,bench/calls/leaves bench/calls/caller,bench/calls/calls))
$(eval $(call program,calls10000,$(call copies,10) bench/calls/caller,bench/calls/calls))
$(eval $(call program,start1000,$(call copies,1),bench/calls/start))
$(eval $(call program,start100000,$(call copies,100),bench/calls/start))

-include $(shell find $(OBJECTS) -name '*.d' 2>/dev/null)
