#include "bench/apps/threads.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace fabmark {
namespace {

using namespace bench;

using test::Cells;
using test::cells_of;
using ::testing::ElementsAre;

Dataset read_text(std::string_view text, Shard shard = {}, Labels labels = Labels::one) {
  const test::TempDir folder;
  test::write_file(folder / "data.svm", text);
  return read_libsvm(folder / "data.svm", shard, labels);
}

TEST(Libsvm, ReadsFilesAsPeopleHaveThem) {
  for (const char* text : {
           "1 1:0.5 3:2\n-1 2:-1\n1\n",
           "+1 0:0.5 2:2\n-1 1:-1\n+1",
           "\uFEFF1.0 1:.5 3:2. \r\n\r\n-1.0 2:-1e0\r\n1.0\r\n",
           "1 1:0.5 3:2\r-1 2:-1\r1\r",
           "# title\n\n  1\t1:+5E-1\t3:2 # a: note\n-1 qid:7 2:-1#\n1 4:0\n \n",
           "1 99999999:2 7:0.5\n-1 008:-1\n1\n",
       }) {
    SCOPED_TRACE(text);
    const Dataset data = read_text(text);
    EXPECT_EQ(cells_of(data), (Cells{{0.5, 0, 2}, {0, -1, 0}, {0, 0, 0}}));
    EXPECT_THAT(data.labels, ElementsAre(1, -1, 1));
    EXPECT_THAT(data.classes, ElementsAre(-1, 1));
  }
}

TEST(Libsvm, WhereLabelsAreIgnoredARowMayHaveSeveralOrNone) {
  const auto cells = [](std::string_view text) { return cells_of(read_text(text, {}, Labels::ignored)); };
  for (const char* text : {"1,0 1:2\n2 2:3\n4,5\n", "1, 0 1:2\r\n 2:3\r\n4,\r\n", "1:2\n2:3\n1:0\n"})
    EXPECT_EQ(cells(text), (Cells{{2, 0}, {0, 3}, {0, 0}})) << text;
  EXPECT_FAILS(UsageError, cells("title\n1 1:1\n"), "the label 'title'");
  EXPECT_FAILS(UsageError, cells("1,2.5,3\n2,0.5,1\n"), "not LIBSVM text");
  EXPECT_FAILS(UsageError, cells("1 2.5 3\n"), "'2.5' is not INDEX:VALUE");
}

TEST(Libsvm, EveryRankNamesTheFileLineAndCause) {
  using namespace std::string_literals;
  for (const auto& bad : std::map<std::string, std::string>{
           {"cat 1:1", "the label 'cat' is not a number"},
           {"1,2 1:1", "a line has one label"},
           {"1:1 2:1", "where its label should be"},
           {"1 5", "'5' is not INDEX:VALUE"},
           {"1 5:", "the value '' is not a number"},
           {"1 5:0,5", "decimal points"},
           {"1 5:nan", "the value 'nan'"},
           {"1 5:1e200", "the value '1e200'"},
           {"1 5:+-1", "the value '+-1'"},
           {"1 5:1\xC2\xA0", "'1\\xC2\\xA0'"},
           {"1 -5:1", "the feature index '-5'"},
           {"1 4000000000:1", "'4000000000' is not a whole number from 0 to 100000000"},
           {"1 5:1 2:1 5:2", "index 5 is given twice"},
           {"1\0 \0"s, "not plain text"}}) {
    const std::string text = "# two good lines\r\n1 1:1\n" + bad.first + "\n";
    for (const std::size_t rank : {0, 1}) {
      EXPECT_FAILS(UsageError, read_text(text, {rank, 2}), "data.svm:3: ");
      EXPECT_FAILS(UsageError, read_text(text, {rank, 2}), bad.second);
    }
  }
}

TEST(Libsvm, RefusesWhatIsNoDataFile) {
  EXPECT_FAILS(UsageError, read_text("# nothing\n\n"), "has no rows");
  EXPECT_FAILS(UsageError, read_libsvm("no-such.svm", {}), "'no-such.svm': No such file");
  EXPECT_FAILS(UsageError, read_libsvm(".", {}), "is a folder");
  EXPECT_FAILS(UsageError, read_libsvm("/dev/null", {0, 2}), "every rank has to read it");
}

TEST(Libsvm, TheSizeOfAShareIsKnownBeforeReading) {
  const test::TempDir folder;
  test::write_file(folder / "small", "1 1:1 2:1\r\n2 1:1 2:1\r\n");
  EXPECT_EQ(estimate_libsvm(folder / "small", {0, 2}).bytes(), 16 + 2 * 12);
  EXPECT_EQ(estimate_libsvm(folder / "none", {}).bytes(), 0);

  // The first half is no guide to the second.
  std::string text;
  for (int row = 0; row < 100'000; ++row) text += "1 1:0.123456789012345678901234567890\n";
  for (int row = 0; row < 100'000; ++row) text += "1 1:1 2:1 3:1 4:1 5:1 6:1 7:1 8:1 9:1\n";
  test::write_file(folder / "large", text);
  const ShardSize shard = estimate_libsvm(folder / "large", {0, 4});
  EXPECT_NEAR(shard.rows, 50'000, 1'000);
  EXPECT_NEAR(shard.entries, 250'000, 5'000);
}

TEST(Libsvm, ATestFileTakesTheTrainingColumns) {
  Dataset test = read_text("1 1:1 5:5 9:9\n2 2:2 9:3\n");
  test.use_features(read_text("1 2:1 3:1 9:1\n").features);
  EXPECT_EQ(cells_of(test), (Cells{{0, 0, 9}, {2, 0, 3}}));
}

TEST(Shard, RanksKeepOnlyTheirRowsAndTogetherAll) {
  std::string text;
  for (int row = 0; row < 100; ++row) text += std::to_string(row) + " " + std::to_string(row) + ":1\n";
  const GeneratorOptions generator{.rows = 100, .features = 50, .density = 0.1};
  const Cells generated = cells_of(generate_dataset(generator, {}));
  EXPECT_EQ(std::count(generated[0].begin(), generated[0].end(), 0), 45);

  for (const std::size_t ranks : {2, 7, 130}) {
    std::vector<int> keepers(100);
    for (Shard shard{0, ranks}; shard.rank < ranks; ++shard.rank) {
      const Dataset data = read_text(text, shard);
      const Cells own = cells_of(generate_dataset(generator, shard));
      ASSERT_LE(data.labels.size(), 100 / ranks + 1);
      ASSERT_EQ(own.size(), data.labels.size());
      ASSERT_EQ(data.matrix.columns, 100);
      for (std::size_t i = 0; i < own.size(); ++i) {
        ASSERT_EQ(data.labels[i], shard.row_of_round(i));
        ASSERT_EQ(own[i], generated[shard.row_of_round(i)]);
        ++keepers[shard.row_of_round(i)];
      }
    }
    EXPECT_THAT(keepers, ::testing::Each(1));
  }
}

}  // namespace
}  // namespace fabmark
