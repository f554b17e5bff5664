#include "simulated/ptx.h"

#include "simulated/warp.h"

#include <algorithm>
#include <sstream>
#include <string>

namespace simulated {

// Each operand, register, number and special register of a program has one.
constexpr unsigned most_slots = 128, operand_slots = 32;

// The slots of `a`, `{a, b}` or `[a + b]`.
struct operand {
  std::vector<unsigned> slots;
  bool negated;
};

// A short word as a number, since comparing text at each step is slow under a sanitizer.
struct word {
  uint64_t letters = 0;

  constexpr word(const char *text = "") {
    for (; *text; text++)
      letters = letters << 8 | uint8_t(*text);
  }

  bool operator==(word other) const {
    return letters == other.letters;
  }
};

struct instruction {
  std::string opcode;
  word name;
  std::vector<word> parts; // of the opcode, between its dots
  operand guard;
  std::vector<operand> operands;
  std::string target;
  unsigned bits;
  bool is_signed;
  char operation; // an atomic's, by its first letter

  bool has(word part) const {
    return std::find(parts.begin(), parts.end(), part) != parts.end();
  }
};

struct program {
  std::vector<instruction> instructions;
  std::map<std::string, size_t> labels;
  std::vector<std::string> names{operand_slots};
  std::vector<uint64_t> initial = std::vector<uint64_t>(operand_slots);
};

// ---- Reading ----

static std::vector<std::string> split(std::string text, const std::string &separators) {
  std::replace_if(
      text.begin(), text.end(), [&](char c) { return separators.find(c) != std::string::npos; },
      ' ');
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string one; stream >> one;)
    words.push_back(one);
  return words;
}

static unsigned slot_of(program &code, const std::string &name) {
  if (name[0] == '%' && name[1] != '%')
    return unsigned(std::stoul(name.substr(1)));
  auto slot = size_t(std::find(code.names.begin(), code.names.end(), name) - code.names.begin());
  if (slot == code.names.size()) {
    CHECK(slot < most_slots);
    code.names.push_back(name);
    // A register starts as junk.
    code.initial.push_back(isdigit(name[0]) || name[0] == '-'
                               ? uint64_t(std::stoll(name, nullptr, 0))
                               : 0x5a5a5a5a5a5a5a5a);
  }
  return unsigned(slot);
}

static operand read_operand(program &code, const std::string &text) {
  operand made{{}, text.find('!') != std::string::npos};
  for (const std::string &name : split(text, "@!{}[]+,"))
    made.slots.push_back(slot_of(code, name));
  return made;
}

static void read_statement(program &code, std::istringstream stream) {
  instruction made{};
  while (stream >> made.opcode && (made.opcode.back() == ':' || made.opcode[0] == '@')) {
    if (made.opcode[0] == '@')
      made.guard = read_operand(code, made.opcode);
    else
      code.labels[made.opcode.substr(0, made.opcode.size() - 1)] = code.instructions.size();
  }
  if (!stream || made.opcode[0] == '.' || made.opcode[0] == '/')
    return;
  const std::vector<std::string> parts = split(made.opcode, ".");
  for (const std::string &part : parts)
    made.parts.emplace_back(part.c_str());
  made.name = made.parts[0];
  made.operation = parts.size() > 4 ? parts[4][0] : ' ';
  made.bits = parts.back().find("64") == std::string::npos ? 32 : 64;
  made.is_signed = parts.back()[0] == 's';
  if (made.name == "bra")
    stream >> made.target;
  for (std::string text, more; std::getline(stream, text, ',');) {
    while (text.find('{') != std::string::npos && text.find('}') == std::string::npos &&
           std::getline(stream, more, ','))
      text += " " + more;
    made.operands.push_back(read_operand(code, text));
  }
  code.instructions.push_back(made);
}

ptx::ptx(const char *text) : code(new program) {
  std::istringstream stream(text);
  for (std::string statement; std::getline(stream, statement, ';');)
    read_statement(*code, std::istringstream(statement));
}

ptx::~ptx() {
  delete code;
}

ptx::output output_to(void *variable, unsigned size) {
  return {variable, size};
}

// ---- Running ----

static uint64_t cut(uint64_t value, unsigned bits) {
  return bits == 64 ? value : uint32_t(value);
}

static bool compare(const instruction &step, uint64_t a, uint64_t b) {
  const uint64_t bias = uint64_t(step.is_signed) << (step.bits - 1);
  a = cut(a, step.bits) ^ bias;
  b = cut(b, step.bits) ^ bias;
  const word test = step.parts[1];
  return a == b  ? test == "eq" || test == "le" || test == "ge"
         : a < b ? test == "ne" || test == "lt" || test == "le"
                 : test == "ne" || test == "gt" || test == "ge";
}

static uint64_t multiply(const instruction &step, uint64_t a, uint64_t b) {
  const auto product = static_cast<unsigned __int128>(cut(a, step.bits)) * cut(b, step.bits);
  return uint64_t(step.has("hi") ? product >> step.bits : product);
}

static uint64_t reverse(uint64_t bits) {
  uint64_t reversed = 0;
  for (int i = 0; i < 32; i++)
    reversed |= (bits >> i & 1) << (31 - i);
  return reversed;
}

static uint64_t compute(const instruction &step, uint64_t a, uint64_t b, uint64_t c) {
  const word name = step.name;
  if (name == "setp")
    return step.has("or") ? compare(step, a, b) || c
                          : compare(step, a, b) && (c || !step.has("and"));
  if (name == "mul" || name == "mad")
    return multiply(step, a, b) + c;
  if (name == "bfind")
    return !a ? ~0U : unsigned(__builtin_clz(uint32_t(a))) ^ (step.has("shiftamt") ? 0 : 31);
  // clang-format off
  return name == "mov" || name == "cvt" ? a
       : name == "add" ? a + b
       : name == "sub" ? a - b
       : name == "neg" ? -a
       : name == "and" ? a & b
       : name == "or" ? a | b
       : name == "xor" ? a ^ b
       : name == "not" ? ~a
       : name == "shr" ? a >> b
       : name == "min" ? std::min(a, b)
       : name == "selp" ? (c ? a : b)
       : name == "bfe" ? a >> b & ((1ULL << c) - 1)
       : name == "popc" ? uint64_t(__builtin_popcountll(a))
       : name == "brev" ? reverse(a)
       : (FAIL("%s is not interpreted", step.opcode.c_str()), 0);
  // clang-format on
}

// The slots of one lane.
struct frame {
  const program &code;
  uint64_t slots[most_slots];

  uint64_t read(unsigned slot) const {
    const char *name = code.names[slot].c_str();
    return name[0] == '%' ? special_register(name + 2) : slots[slot];
  }

  uint64_t value(const operand &from) const {
    if (from.slots.size() == 2)
      return read(from.slots[1]) << 32 | read(from.slots[0]);
    return from.negated ? !read(from.slots[0]) : read(from.slots[0]);
  }

  char *address(const operand &from) const {
    uint64_t sum = 0;
    for (unsigned slot : from.slots)
      sum += slots[slot];
    return reinterpret_cast<char *>(sum);
  }

  // Returns false if the instruction has nothing to do with memory.
  bool access(const instruction &step) {
    const std::vector<operand> &of = step.operands;
    const unsigned size = step.bits / 8;
    const bool strong = step.has("relaxed");
    if (step.name == "ld") {
      const char *at = address(of[1]);
      for (size_t i = 0; i < of[0].slots.size(); i++)
        slots[of[0].slots[i]] = load(at + i * size, size, strong);
    } else if (step.name == "st") {
      CHECK_EQUAL(uintptr_t(address(of[0])) % (size * of[1].slots.size()), 0);
      for (size_t i = 0; i < of[1].slots.size(); i++)
        store(address(of[0]) + i * size, size, strong, slots[of[1].slots[i]]);
    } else if (step.name == "atom") {
      slots[of[0].slots[0]] = update(address(of[1]), step.operation, value(of[2]));
    } else if (step.name == "red") {
      update(address(of[0]), step.operation, value(of[1]));
    } else if (step.name == "fence") {
      fence();
    } else {
      return false;
    }
    return true;
  }

  void execute(const instruction &step) {
    if (access(step))
      return;
    uint64_t in[4] = {};
    for (size_t i = 1; i < step.operands.size(); i++)
      in[i - 1] = value(step.operands[i]);
    // The site's key is %1.
    const uint64_t result =
        step.name == "activemask" ? lanes_with(slots[1])
        : step.name == "shfl"     ? exchange(gl_u32(in[3]), gl_u32(in[0]), gl_u32(in[1]))
        : step.name == "redux"    ? exchange(gl_u32(in[1]), gl_u32(in[0]), all_lanes)
                                  : compute(step, in[0], in[1], in[2]);
    const std::vector<unsigned> &to = step.operands[0].slots;
    const bool is_wide = step.name == "cvt" ? step.parts[1] == "u64" : step.has("wide");
    const unsigned bits = is_wide ? 64 : step.name == "cvt" || to.size() == 2 ? 32 : step.bits;
    for (size_t i = 0; i < to.size(); i++)
      slots[to[i]] = cut(result >> 32 * i, bits);
  }
};

void ptx::run(std::initializer_list<output> outputs, std::initializer_list<uint64_t> inputs) const {
  frame lane{*code, {}};
  std::copy(code->initial.begin(), code->initial.end(), lane.slots);
  std::copy(inputs.begin(), inputs.end(), lane.slots + outputs.size());
  for (size_t next = 0; next < code->instructions.size();) {
    const instruction &step = code->instructions[next++];
    if (!step.guard.slots.empty() && !lane.value(step.guard))
      continue;
    if (step.name == "bra")
      next = code->labels.at(step.target);
    else
      lane.execute(step);
  }
  const uint64_t *result = lane.slots;
  for (const output &one : outputs)
    memcpy(one.variable, result++, one.size);
}

} // namespace simulated
