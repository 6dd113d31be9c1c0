#include <gmock/gmock.h>
#include <sched.h>

#include "bench/apps/kmeans.hpp"
#include "bench/apps/svrg.hpp"
#include "bench/apps/threads.hpp"
#include "support/mpi.hpp"
#include "support/process.hpp"

namespace fabmark {
namespace {

using namespace bench;

using ::testing::HasSubstr;

class Applications : public ::testing::Test {
 protected:
  test::Outcome launch(int ranks, const std::string& command) const {
    return test::run("cd " + folder.path() + " && " + test::mpirun(ranks) + command);
  }

  void save(const std::string& name, const Dataset& data) const {
    std::string text;
    for (std::size_t row = 0; row < data.total_rows; ++row) {
      text += fmt::format("{:+}", 2 * data.labels[row] - 1);
      data.matrix.for_each(row, [&](std::size_t j, double x) { text += fmt::format(" {}:{}", j + 1, x); });
      text += "\n";
    }
    test::write_file(folder / name, text);
  }

  test::TempDir folder;
};

/// Rows come in turns of the three back ends, and each row's time is the sum of its parts.
void expect_timed_rows(const std::vector<test::Row>& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const test::Row& row = rows[i];
    EXPECT_EQ(row.at("backend"), (std::array{"hybrid", "fabric", "mpi"}[i % 3]));
    EXPECT_EQ(row.at("step"), std::to_string(i / 3 + 1));
    EXPECT_EQ(row.at("wrong"), "0");
    EXPECT_GT(row.number("compute_us"), 0);
    EXPECT_GT(row.number("communication_us"), 0);
    EXPECT_GE(row.number("waiting_us"), 0);
    EXPECT_NEAR(row.number("compute_us") + row.number("communication_us") + row.number("waiting_us"),
                row.number("elapsed_us"), 1e-3 * row.number("elapsed_us"));
  }
}

TEST_F(Applications, KMeansOnEveryBackEndIsTheSerialOne) {
  const auto outcome =
      launch(3,
             "fabmark-kmeans --rows 500 --features 20 --density 0.5 --seed 7 -k 6 --init random "
             "--storage dense --topology 2,1 --labels labels --csv -");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto rows = outcome.rows();
  expect_timed_rows(rows);
  test::on_threads(1, [&](const Reducer& reducer) {
    const Dataset data = generate_dataset({.rows = 500, .features = 20, .density = 0.5, .seed = 7}, {});
    KMeans serial(data, {6, Init::random, 7}, reducer);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i % 3 == 0) serial.iterate();
      EXPECT_NEAR(rows[i].number("objective"), serial.objective(), 1e-6);
    }
    EXPECT_TRUE(serial.converged());
    std::string labels;
    for (const auto label : serial.labels()) labels += std::to_string(label) + "\n";
    EXPECT_EQ(test::read_file(folder / "labels"), labels);
  });
}

TEST_F(Applications, SvrgOnEveryBackEndReachesTheSerialModel) {
  const GeneratorOptions generator{.rows = 200, .features = 10, .density = 0.5, .classes = 3};
  const Dataset data = generate_dataset(generator, {});
  const Dataset unseen = generate_dataset({.rows = 301, .features = 10, .density = 0.2, .classes = 3}, {});
  save("train", data);
  save("test", unseen);
  const auto outcome =
      launch(2, "fabmark-svrg --data train --test test --lambda 0.1 --epochs 25 --predictions out --csv -");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto rows = outcome.rows();
  ASSERT_EQ(rows.size(), 75);
  expect_timed_rows(rows);
  test::on_threads(1, [&](const Reducer& reducer) {
    Svrg serial(data, {.lambda = 0.1}, reducer);
    for (int epoch = 0; epoch < 50; ++epoch) serial.run_epoch();
    std::string labels;
    double mistakes = 0;
    const std::vector<double> predicted = serial.predict(unseen);
    for (std::size_t row = 0; row < predicted.size(); ++row) {
      labels += fmt::format("{}\n", 2 * predicted[row] - 1);
      mistakes += predicted[row] != unseen.labels[row] ? 1 : 0;
    }
    EXPECT_EQ(test::read_file(folder / "out"), labels);
    EXPECT_LT(mistakes, 301 / 2);
    for (const test::Row& row : std::span(rows).last(3)) {
      EXPECT_NEAR(row.number("objective"), serial.evaluate(), 1e-8);
      EXPECT_NEAR(row.number("test_error"), mistakes / 301, 1e-5);
    }
  });
}

TEST_F(Applications, MoreRanksThanRows) {
  test::write_file(folder / "two", "+1 1:1\n-1 2:3\n");
  const auto kmeans = launch(3, "fabmark-kmeans --data two -k 1");
  EXPECT_EQ(kmeans.status, 0) << kmeans;
  EXPECT_THAT(kmeans.out, HasSubstr("sum of squared distances 5, cluster sizes 2\n"));
  EXPECT_THAT(kmeans.out,
              ::testing::ContainsRegex("\n# hybrid: 1 step in .*\n# fabric: .*\n# mpi: .*% waiting\n$"));
  const auto svrg = launch(3, "fabmark-svrg --data two --epochs 3 --predictions out");
  EXPECT_EQ(svrg.status, 0) << svrg;
  EXPECT_EQ(test::read_file(folder / "out"), "1\n-1\n");
}

TEST_F(Applications, TheSummaryHasNoSpeedupIfRanksOutnumberCores) {
  const std::string kmeans = "fabmark-kmeans --rows 20 --features 5 -k 2 -I 1";
  EXPECT_THAT(launch(1, kmeans).out, HasSubstr("waiting; speedup "));
  const auto crowded = launch(2, fmt::format("--bind-to none taskset -c {} {}", sched_getcpu(), kmeans));
  EXPECT_THAT(crowded.out, ::testing::AllOf(HasSubstr("# hybrid: "), ::testing::Not(HasSubstr("speedup"))));
}

TEST_F(Applications, KMeansClustersMultiLabelRows) {
  test::write_file(folder / "tagged", "3,7 1:1\n5 1:9\n 1:2\n");
  const auto outcome = launch(1, "fabmark-kmeans --data tagged -k 2 --labels out");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(test::read_file(folder / "out"), "0\n1\n0\n");
}

TEST_F(Applications, BadRequestsEndWithStatus2AndLoseNothing) {
  const std::string good = "1 1:1\n2 2:1\n";
  test::write_file(folder / "good", good);
  test::write_file(folder / "bad", good + "1 x:1\n");
  for (const auto& [command, message] : std::map<std::string, std::string>{
           {"fabmark-kmeans --data bad --labels good", "bad:3: the feature index 'x'"},
           {"fabmark-kmeans --data good -k 3", "-k 3 is above the number of rows, 2"},
           {"fabmark-kmeans --rows 100000000000 --features 100000000 --density 1", "not enough memory"},
           {"fabmark-svrg --data good --predictions ./good", "--predictions and --data name the same file"},
           {"fabmark-svrg --rows 999 --features 9 --density 1 --loss squared --step 9",
            "--step 9 is too large"}}) {
    const auto outcome = launch(2, command);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(test::read_file(folder / "good"), good);
  }
}

}  // namespace
}  // namespace fabmark
