#include "instructions/statement.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numbers>

#include "checks/fault.hpp"

namespace ckb::emulator {
namespace {

struct NamedOperand {
  std::string_view name;
  Operand operand;
};

const NamedOperand kNamedOperands[] = {
    {"off", {}},
    {"null", {}},
    {"vcc_lo", Operand::scalar(kVcc)},
    {"vcc_hi", Operand::scalar(kVcc + 1)},
    {"vcc", Operand::scalar(kVcc, 2)},
    {"exec_lo", Operand::scalar(kExec)},
    {"exec_hi", Operand::scalar(kExec + 1)},
    {"exec", Operand::scalar(kExec, 2)},
    {"flat_scratch_lo", Operand::scalar(kFlatScratch)},
    {"flat_scratch_hi", Operand::scalar(kFlatScratch + 1)},
    {"flat_scratch", Operand::scalar(kFlatScratch, 2)},
    {"m0", Operand::scalar(kM0)},
    {"src_scc", Operand::scalar(kScc)},
    {"src_shared_base", Operand::constant(kSharedAperture)},
    {"src_private_base", Operand::constant(kPrivateAperture)},
};

struct RegisterFile {
  std::string_view prefix;
  int first;
  int end;
};

constexpr RegisterFile kRegisterFiles[] = {{"v", kFirstVgpr, kFirstAgpr},
                                           {"a", kFirstAgpr, kFirstTemporary},
                                           {"s", kFirstSgpr, kVcc},
                                           {"ttmp", kFirstTtmp, kM0}};

/// Splits at the spaces and commas outside brackets.
std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  std::size_t start = 0;
  for (std::size_t i = 0, depth = 0; i <= line.size(); ++i) {
    const char c = i < line.size() ? line[i] : ' ';
    depth += (c == '[' || c == '(') - (c == ']' || c == ')');
    if (depth > 0 || (c != ' ' && c != ',')) continue;
    if (i > start) words.push_back(line.substr(start, i - start));
    start = i + 1;
  }
  return words;
}

bool strip(std::string_view& word, std::string_view before, std::string_view after = "") {
  if (!word.starts_with(before) || !word.substr(before.size()).ends_with(after)) return false;
  word = word.substr(before.size(), word.size() - before.size() - after.size());
  return true;
}

std::optional<Operand> read_number(const std::string& word) {
  const bool negative = word.starts_with('-');
  if (!std::isdigit(word[negative])) return std::nullopt;
  char* end = nullptr;
  const Operand integer = Operand::constant(std::strtoull(word.c_str(), &end, 0));
  if (*end == '\0') return integer;
  // Not strtod, which follows the program's locale. There are only these.
  const f64 magnitude = word.substr(negative).starts_with("0.159") ? 0.5 * std::numbers::inv_pi
                        : word.ends_with("0.5")                    ? 0.5
                                                                   : std::abs(integer.integer);
  return Operand{.kind = Operand::Kind::real, .real = negative ? -magnitude : magnitude};
}

std::optional<Operand> read_registers(std::string_view word) {
  const bool upper_half = strip(word, "", ".h");
  strip(word, "", ".l");
  for (const RegisterFile& file : kRegisterFiles) {
    if (!word.starts_with(file.prefix)) continue;
    const std::string numbers(word.substr(file.prefix.size()));
    unsigned first = 0, last = 0, length = 0;
    if (std::sscanf(numbers.c_str(), "%u%n", &first, &length) == 1) last = first;
    std::sscanf(numbers.c_str(), "[%u:%u]%n", &first, &last, &length);
    if (length == 0 || length != numbers.size() || file.first + last >= unsigned(file.end))
      continue;
    const auto make = file.first < kFirstSgpr ? Operand::vector : Operand::scalar;
    Operand operand = make(file.first + first, last - first + 1);
    operand.upper_half = upper_half;
    return operand;
  }
  return std::nullopt;
}

std::optional<Operand> read_operand(std::string_view word) {
  if (const auto number = read_number(std::string(word))) return number;
  const bool sign_extended = strip(word, "sext(", ")");
  const bool negated = strip(word, "-") || strip(word, "neg(", ")");
  const bool absolute = strip(word, "|", "|");
  std::optional<Operand> operand = read_registers(word);
  if (!operand) operand = read_number(std::string(word));
  if (!operand) {
    const auto named = std::ranges::find(kNamedOperands, word, &NamedOperand::name);
    if (named == std::end(kNamedOperands)) return std::nullopt;
    operand = named->operand;
  }
  operand->sign_extended = sign_extended;
  operand->negated = negated;
  operand->absolute = absolute;
  return operand;
}

}  // namespace

Statement::Statement(std::string_view line, const Context& context) : context(context) {
  const std::vector<std::string_view> words = words_of(line);
  std::string_view name = words.front();
  for (const std::string_view suffix : {"_sdwa", "_dpp", "_e32", "_e64"}) {
    if (strip(name, "", suffix) && encoding.empty()) encoding = suffix.substr(1);
  }
  mnemonic = name;
  for (const std::string_view word : std::span(words).subspan(1)) {
    if (const auto operand = read_operand(word)) {
      operands.push_back(*operand);
    } else {
      modifiers.emplace_back(word);
    }
  }
}

Operand& Statement::operand(std::size_t position) {
  if (position < operands.size()) return operands[position];
  if (!modifiers.empty()) fault("unknown operand or modifier `%s`.", modifiers.front().c_str());
  fault("unknown form of `%s`.", mnemonic.c_str());
}

int Statement::vector_register(std::size_t position) {
  if (operand(position).kind != Operand::Kind::vector)
    fault("unknown form of `%s`.", mnemonic.c_str());
  return operands[position].index;
}

std::optional<std::string> Statement::take(std::string_view name) {
  for (auto modifier = modifiers.begin(); modifier != modifiers.end(); ++modifier) {
    std::string_view value = *modifier;
    if (strip(value, name) && (value.empty() || strip(value, ":") || strip(value, "(", ")"))) {
      std::string taken(value);
      modifiers.erase(modifier);
      return taken;
    }
  }
  return std::nullopt;
}

std::optional<i64> Statement::take_number(std::string_view name) {
  const auto value = take(name);
  return value ? std::optional(std::strtoll(value->c_str(), nullptr, 0)) : std::nullopt;
}

std::vector<int> Statement::take_list(std::string_view name) {
  const std::string value = take(name).value_or("[]");
  std::vector<int> list;
  for (const std::string_view item :
       words_of(std::string_view(value).substr(1, value.size() - 2))) {
    list.push_back(std::atoi(item.data()));
  }
  return list;
}

std::string register_name(int index) {
  for (const auto& [prefix, first, end] : kRegisterFiles) {
    if (first <= index && index < end) return std::string(prefix) + std::to_string(index - first);
  }
  const auto names_it = [&](const NamedOperand& named) { return named.operand.index == index; };
  return std::string(std::ranges::find_if(kNamedOperands, names_it)->name);
}

}  // namespace ckb::emulator
