// Keys, ids, and the book that keeps one finding for each cause.
#include <algorithm>
#include <cstdlib>

#include "fuzz/findings/book.h"
#include "generators/edit.h"
#include "tests/unit/support/fake_operator.h"

namespace opfuzz {
namespace {

constexpr Sighting kWrongInPlace{.symptom = Symptom::values, .variant = 1};
constexpr Sighting kWrongOut{.symptom = Symptom::values, .variant = 2};

class Findings : public testing::Test {
 protected:
  Findings() {
    op.family = "aten::gelu";
    gapped.destination.layout.step = 2;
    std::string name = testing::TempDir() + "opfuzz-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    folder = name;
  }
  ~Findings() override { fs::remove_all(folder); }

  Key key(Sighting sighting, const std::vector<std::string>& words) const {
    std::vector<Feature> features;
    features.reserve(words.size());
    for (const std::string& word : words) features.push_back(parse_feature(word));
    return {op, gapped, sighting, features};
  }

  Finding finding(const std::vector<std::string>& words, const Tensor& self = ramp({2})) const {
    return {.key = key(kWrongOut, words),
            .symptom = Symptom::values,
            .dtypes = {self.dtype},
            .input = case_of({self}),
            .repro = {.file_name = "repro.py"}};
  }

  // Whether a run that knows of the one finding takes the other as known.
  bool hides(const Finding& known, const Finding& found) const {
    Book(folder / "first", {}).add(known, op);
    Book next(folder / "next", read_known_findings({folder / "first"}));
    next.known().at(0).still_fails = true;
    next.add(found, op);
    return next.findings().at(0)->known;
  }

  FakeOperator op{1, {}};
  Case gapped = case_of({ramp({2})});
  fs::path folder;
};

// Users store ids.
TEST_F(Findings, AnIdNeverChanges) {
  EXPECT_EQ(key(kWrongOut, {"out:noncontiguous"}).id(), "gelu-out-not-contiguous-31cb");
  EXPECT_EQ(key({.symptom = Symptom::signal}, {"self:empty"}).id(), "gelu-crash-self-empty-0723");
}

TEST_F(Findings, AnIdIsSafeAsAFileName) {
  op.family = "../my lib::" + std::string(500, 'x');
  const std::string id = key(kWrongOut, {}).id();
  EXPECT_TRUE(id.starts_with("my-lib-xxx")) << id;
  EXPECT_LT(id.size(), 100U);
}

TEST_F(Findings, SymptomsOfOneCauseShareAKey) {
  const std::string wrong = key(kWrongOut, {}).text();
  EXPECT_EQ(key({.symptom = Symptom::stray_write, .variant = 2}, {}).text(), wrong);
  EXPECT_NE(key({.symptom = Symptom::signal, .variant = 2}, {}).text(), wrong);
  EXPECT_NE(key(kWrongInPlace, {}).text(), wrong);
}

TEST_F(Findings, AKeyCoversOnlyFailuresWithItsFeaturesVariantAndDevice) {
  const Key known = key(kWrongOut, {"out:noncontiguous"});
  EXPECT_TRUE(known.covers(op, gapped, kWrongOut));
  EXPECT_TRUE(known.covers(op, with_dtype(gapped, DType::float32, DType::int8), kWrongOut));
  EXPECT_FALSE(known.covers(op, with_plain_layouts(gapped), kWrongOut));
  EXPECT_FALSE(known.covers(op, gapped, kWrongInPlace));
  gapped.device = "cuda";
  EXPECT_FALSE(known.covers(op, gapped, kWrongOut));
}

TEST_F(Findings, AKeySurvivesItsCaseFile) {
  const Finding written = finding({"out:noncontiguous", "value:nan"});
  EXPECT_EQ(read_finding(read_case(write_finding(written), "case.toml")).key.text(),
            written.key.text());
}

TEST_F(Findings, AKnownFindingWithAMisspeltFeatureIsRefused) {
  std::string text = write_finding(finding({"out:offset"}));
  text.replace(text.find("out:offset"), 10, "out:ofset");
  EXPECT_TRUE(
      is_refused([&] { read_finding(read_case(text, "case.toml")); }, "case.toml:", "ofset"));
}

TEST_F(Findings, TheBookKeepsTheSimplestCaseAndAllDtypesInEitherOrder) {
  std::array both{finding({"out:offset"}, ramp({9})),
                  finding({"out:offset"}, ramp({2}, DType::int8))};
  for (int order = 0; order < 2; ++order, std::ranges::reverse(both)) {
    Book book(folder, {});
    for (const Finding& each : both) book.add(each, op);
    ASSERT_EQ(book.findings().size(), 1U);
    EXPECT_EQ(book.findings()[0]->input, case_of({ramp({2}, DType::int8)}));
    EXPECT_EQ(book.findings()[0]->dtypes, (std::vector{DType::float32, DType::int8}));
  }
}

TEST_F(Findings, TheBookDropsAFindingWithANeedlessConditionInEitherOrder) {
  std::array both{finding({"out:offset"}), finding({"out:offset", "value:nan"})};
  const std::string id = both[0].key.id();
  for (int order = 0; order < 2; ++order, std::ranges::reverse(both)) {
    Book book(folder, {});
    for (const Finding& each : both) book.add(each, op);
    EXPECT_EQ(book.findings().size(), 1U);
    EXPECT_EQ(files_under(folder), (std::vector{folder / "findings" / id / "case.toml",
                                                folder / "findings" / id / "repro.py"}));
  }
}

TEST_F(Findings, TheBookKeepsAFolderThatAnotherRunHasWrittenBeforeOrSince) {
  const Finding narrow = finding({"out:offset", "value:nan"});
  for (const bool is_first : {true, false}) {
    const fs::path out = folder / (is_first ? "before" : "since");
    Book book(out, {});
    if (is_first) Book(out, {}).add(narrow, op);
    book.add(narrow, op);
    if (!is_first) Book(out, {}).add(narrow, op);
    book.add(narrow, op);
    book.add(finding({"out:offset"}), op);
    EXPECT_EQ(book.findings().size(), 1U);
    EXPECT_TRUE(fs::exists(out / Book::folder_of(narrow) / "case.toml"));
  }
}

TEST_F(Findings, ANarrowerFindingStaysIfTheBroaderCannotBeSaved) {
  const Finding narrow = finding({"out:offset", "value:nan"});
  const Finding broad = finding({"out:offset"});
  Book book(folder, {});
  book.add(narrow, op);
  write_atomically(folder / Book::folder_of(broad), "a file in the way");
  EXPECT_TRUE(is_refused([&] { book.add(broad, op); }, "cannot write ", broad.key.id()));
  EXPECT_TRUE(fs::exists(folder / Book::folder_of(narrow) / "case.toml"));
}

TEST_F(Findings, ASavedFindingIsKnownToTheNextBook) {
  EXPECT_TRUE(hides(finding({"out:offset"}), finding({"out:offset"}, ramp({2}, DType::int8))));
  EXPECT_FALSE(hides(finding({"out:offset"}), finding({"out:lazy"})));
}

TEST_F(Findings, AKnownFindingWithNoFeaturesHidesOnlyItsOwnDtypes) {
  EXPECT_TRUE(hides(finding({}), finding({}, ramp({9}))));
  EXPECT_FALSE(hides(finding({}), finding({}, ramp({2}, DType::int8))));
}

TEST_F(Findings, AFailedWriteNamesItsFileAndLeavesNothingBehind) {
  fs::create_directories(folder / "report.json" / "in the way");
  EXPECT_TRUE(is_refused([&] { write_atomically(folder / "report.json", "{}"); }, "cannot write ",
                         "report.json"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

}  // namespace
}  // namespace opfuzz
