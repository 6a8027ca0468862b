# Builds in the current folder, which need not be this one: make -f PATH/Makefile
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
vpath %.c $(HERE) $(HERE)../common

CFLAGS ?= -O2 -Wall -Wextra
OBJECTS := main.o kernels.o reader.o
LIBRARY_OBJECTS := graph.o
DEPENDENCIES := $(OBJECTS:.o=.d) $(LIBRARY_OBJECTS:.o=.d)

pagerank: $(OBJECTS) libgraph.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lm

libgraph.a: $(LIBRARY_OBJECTS)
	$(AR) rcs $@ $^

%.o: %.c
	$(CC) -I$(HERE)../common $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: clean
clean:
	$(RM) pagerank libgraph.a $(OBJECTS) $(LIBRARY_OBJECTS) $(DEPENDENCIES)

-include $(DEPENDENCIES)
