# Builds in the current folder, which need not be this one: make -f PATH/Makefile
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
vpath %.c $(HERE) $(HERE)../common

CFLAGS ?= -O2 -Wall -Wextra
OBJECTS := main.o kernels.o element.o reader.o

vector_stream: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lm

%.o: %.c
	$(CC) -I$(HERE)../common $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: clean
clean:
	$(RM) vector_stream $(OBJECTS) $(OBJECTS:.o=.d)

-include $(OBJECTS:.o=.d)
