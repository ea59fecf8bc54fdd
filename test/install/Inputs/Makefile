CC = clang-22
CFLAGS = -O2 -Werror $(shell pkg-config --cflags lory-22) -Xclang -mllvm -Xclang --lory-report $(EXTRA_FLAGS)

app: main.o product.o empty.o
	$(CC) $(CFLAGS) $^ -o $@

%.o: %.S
	$(CC) $(CFLAGS) -c $< -o $@
