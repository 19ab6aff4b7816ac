#include "host/instructions.h"

#include <elf.h>

#include "base/pool.h"

enum {
	LONGEST_FUNCTION = 1024,
	CALLEE_START = 32,
};

struct code {
	uint64_t address;
	size_t length;
	unsigned char bytes[LONGEST_FUNCTION];
};

static bool word_at(const struct code *code, size_t at, uint32_t *word)
{
	if (at + sizeof(*word) > code->length)
		return false;
	memcpy(word, code->bytes + at, sizeof(*word));
	return true;
}

/* mov $N, %eax */
static long x86_returned(const struct code *code, size_t at)
{
	uint32_t word;

	return word_at(code, at + 1, &word) && code->bytes[at] == 0xb8 ? (long)word : -1;
}

/* movl $N, (%rdi) */
static long x86_stored(const struct code *code, size_t at)
{
	uint32_t word;

	return word_at(code, at + 2, &word) && code->bytes[at] == 0xc7 &&
	                       code->bytes[at + 1] == 0x07
	               ? (long)word
	               : -1;
}

/* call OFFSET */
static long x86_call_distance(const struct code *code, size_t at)
{
	uint32_t word;

	return word_at(code, at + 1, &word) && code->bytes[at] == 0xe8 ? 5L + (int32_t)word : 0;
}

/* Each opcode is compared under its mask. The moves are the same for w and x registers. */
#define ARM_REGISTER 0x1fU
#define ARM_MOVE_MASK 0x7fe00000U
#define ARM_MOVZ 0x52800000U      /* mov REGISTER, #N */
#define ARM_MOVK_HIGH 0x72a00000U /* movk REGISTER, #N, lsl 16 */
#define ARM_STORE_MASK 0xfffffc00U
#define ARM_STORE 0xb9000000U /* str REGISTER, [any] */
#define ARM_CALL_MASK 0xfc000000U
#define ARM_CALL 0x94000000U /* bl OFFSET */

static long arm_immediate(uint32_t word)
{
	return word >> 5 & 0xffff;
}

/* Looks for an opcode on the register of the move at `at`, within the next five instructions. */
static bool arm_follows(const struct code *code, size_t at, uint32_t mask, uint32_t opcode,
                        uint32_t *word)
{
	uint32_t wanted = opcode | (code->bytes[at] & ARM_REGISTER);

	for (size_t i = 1; i <= 5 && word_at(code, at + 4 * i, word); i++)
		if ((*word & (mask | ARM_REGISTER)) == wanted)
			return true;
	return false;
}

/* An instruction holds 16 bits of a constant, so a larger one takes two. */
static long arm_loaded(const struct code *code, size_t at)
{
	uint32_t low;
	uint32_t high;

	if (!word_at(code, at, &low) || (low & ARM_MOVE_MASK) != ARM_MOVZ)
		return -1;
	if (!arm_follows(code, at, ARM_MOVE_MASK, ARM_MOVK_HIGH, &high))
		return arm_immediate(low);
	return arm_immediate(high) << 16 | arm_immediate(low);
}

/* A result is returned in register 0. */
static long arm_returned(const struct code *code, size_t at)
{
	return code->bytes[at] & ARM_REGISTER ? -1 : arm_loaded(code, at);
}

static long arm_stored(const struct code *code, size_t at)
{
	uint32_t store;

	return arm_follows(code, at, ARM_STORE_MASK, ARM_STORE, &store) ? arm_loaded(code, at) : -1;
}

/* The offset is a signed count of instructions, in 26 bits. */
static long arm_call_distance(const struct code *code, size_t at)
{
	uint32_t word;

	if (!word_at(code, at, &word) || (word & ARM_CALL_MASK) != ARM_CALL)
		return 0;
	return (int32_t)(word << 6) / 16;
}

/* Each function looks at the instruction that may start at `at`, which is within the code. */
static const struct instruction_set {
	int elf_machine;
	size_t alignment;
	long (*returned)(const struct code *code, size_t at);      /* the constant, or -1 */
	long (*stored)(const struct code *code, size_t at);        /* the constant, or -1 */
	long (*call_distance)(const struct code *code, size_t at); /* in bytes from `at`, or 0 */
} instruction_sets[] = {
	{ EM_X86_64, 1, x86_returned, x86_stored, x86_call_distance },
	{ EM_AARCH64, 4, arm_returned, arm_stored, arm_call_distance },
};

static void read_code(struct elf_file *file, uint64_t address, uint64_t size, struct code *code)
{
	code->address = address;
	code->length = elf_file_read(file, address, code->bytes,
	                             size < LONGEST_FUNCTION ? size : LONGEST_FUNCTION);
}

/* Returns the instruction set; NULL if that is unknown, or if the file lacks the function. */
static const struct instruction_set *read_function(struct elf_file *file, const char *name,
                                                   struct code *code)
{
	struct elf_symbol symbol;

	for (size_t i = 0; i < ARRAY_SIZE(instruction_sets); i++) {
		if (instruction_sets[i].elf_machine != file->elf_machine ||
		    !elf_file_symbol(file, name, &symbol))
			continue;
		read_code(file, symbol.address, symbol.size, code);
		return &instruction_sets[i];
	}
	return NULL;
}

long function_returned_constant(struct elf_file *file, const char *function, long least, long most)
{
	struct code code;
	const struct instruction_set *set = read_function(file, function, &code);
	long found = -1;

	for (size_t at = 0; set && at < code.length; at += set->alignment) {
		long constant = set->returned(&code, at);

		if (constant < least || constant > most)
			continue;
		if (found >= 0 && found != constant)
			return -1;
		found = constant;
	}
	return found;
}

static long first_stored(const struct instruction_set *set, const struct code *code,
                         bool (*accept)(long))
{
	for (size_t at = 0; at < code->length; at += set->alignment) {
		long constant = set->stored(code, at);

		if (constant >= 0 && accept(constant))
			return constant;
	}
	return -1;
}

long function_stored_constant(struct elf_file *file, const char *function, bool (*accept)(long))
{
	struct code code;
	const struct instruction_set *set = read_function(file, function, &code);

	if (!set)
		return -1;

	long found = first_stored(set, &code, accept);

	for (size_t at = 0; found < 0 && at < code.length; at += set->alignment) {
		long distance = set->call_distance(&code, at);
		struct code callee;

		if (!distance)
			continue;
		read_code(file, code.address + at + (uint64_t)distance, CALLEE_START, &callee);
		found = first_stored(set, &callee, accept);
	}
	return found;
}
