// Archives of a job's ranks.
#include "profiling/formats/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "tests/support/command.h"
#include "tests/support/imported.h"

namespace copyscope {
namespace {

struct Member {
  std::string path;
  std::string bytes{};  ///< Of a link, its target.
  unsigned type = AE_IFREG;
};

class Archives : public Command {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(scratch / "temporary");
    prefix = "LC_ALL=C TMPDIR=" + scratch / "temporary";
  }
  void TearDown() override { EXPECT_TRUE(std::filesystem::is_empty(scratch / "temporary")); }

  /// The ending of `name` gives the format. The file is then renamed to "packed", as content must tell it.
  std::string pack(const std::string& name, const std::vector<Member>& members) const {
    archive* writer = archive_write_new();
    EXPECT_EQ(archive_write_set_format_filter_by_ext(writer, name.c_str()), ARCHIVE_OK);
    archive_write_open_filename(writer, (scratch / "packed").c_str());
    for (const Member& member : members) {
      archive_entry* entry = archive_entry_new();
      archive_entry_set_pathname(entry, member.path.c_str());
      archive_entry_set_mode(entry, member.type | 0644U);
      if (member.type == AE_IFLNK) archive_entry_set_symlink(entry, member.bytes.c_str());
      archive_entry_set_size(entry, member.type == AE_IFREG ? std::ssize(member.bytes) : 0);
      archive_write_header(writer, entry);
      if (member.type == AE_IFREG) archive_write_data(writer, member.bytes.data(), member.bytes.size());
      archive_entry_free(entry);
    }
    archive_write_free(writer);
    return scratch / "packed";
  }

  static std::string rank(int number, int kernels = 3) {
    std::string text = fmt::format(R"({{"distributedInfo": {{"rank": {}}}, "traceEvents": [)", number);
    for (int i = 0; i < kernels; ++i)
      text += fmt::format(
          R"({{"ph": "X", "cat": "kernel", "name": "k", "pid": {}, "tid": 7, "ts": {}, "dur": {}}},)", number,
          100 * i + 1, 1 + i * 7919 % 89);
    return text + "{}]}";
  }

  std::string report_of(const std::string& name) {
    EXPECT_EQ(copyscope("report --json " + name), 0) << err;
    return out;
  }
};

TEST_F(Archives, EachKindOpensAsItsFolderDoes) {
  std::filesystem::create_directory(scratch / "job");
  const std::vector<Member> files{
      {"r0.json", rank(0)}, {"r1.json", rank(1)}, {"empty.json"}, {"job.log", "done"}};
  for (const Member& file : files) scratch.write("job/" + file.path, file.bytes);
  const std::string wanted = report_of("job");
  for (const auto& [name, folder] :
       std::initializer_list<std::pair<const char*, std::string>>{{"a.tar", ""},
                                                                  {"a.tar.gz", "./"},
                                                                  {"a.zip", "job/"},
                                                                  {"a.tar.xz", "runs/7/job/"},
                                                                  {"a.tar.bz2", "/home/a/"}}) {
    std::vector<Member> members{{"__MACOSX/job/._r0.json", "notes"}};
    for (const Member& file : files) members.push_back({folder + file.path, file.bytes});
    pack(name, members);
    EXPECT_EQ(report_of("packed"), wanted) << name;
  }
}

TEST_F(Archives, AFolderForEachNodeOpensAsOneJob) {
  pack("a.tar.gz", {{"job/settings.txt", "hello"},
                    {"job/node0/trace.json", rank(0)},
                    {"job/node1/trace.json", rank(1)},
                    {"job/node2/logs/r2.json", rank(2)},
                    {"job/node2/node0", "a file with a folder's name"},
                    {"job/node2/.cache/r2.json", rank(2)},
                    {"job/node3/trace.json"}});
  const Session session = open_results({scratch / "packed"});
  EXPECT_EQ(session.run({}).devices.size(), 3);
  EXPECT_THAT(session.run({}).diagnostics,
              ElementsAre(testing::Field(&Diagnostic::message, HasSubstr("trace-node3.json is empty"))));
}

TEST_F(Archives, ANameThatIsNotAsciiIsKeptInAnyLocale) {
  std::string zip = file_text(pack("a.zip", {{"grXXe.json", rank(0)}}));
  // Both of the entry's headers get the name, and the flag that says that it is in UTF-8.
  for (const auto& [sign, flags] : {std::pair("PK\3\4", 7), std::pair("PK\1\2", 9)}) {
    zip.at(zip.find(sign) + flags) |= 8;
    zip.replace(zip.find("XX"), 2, "ö");
  }
  EXPECT_THAT(report_of(scratch.write("packed", zip)), HasSubstr("gröe.json"));
}

TEST_F(Archives, TheSessionsOfRanksOpenAsOneJob) {
  std::vector<Member> members;
  for (const int number : {0, 1}) {
    save_session(open_results({scratch.write("rank.json", rank(number))}), scratch / "session");
    members.push_back({fmt::format("out/rank-{}.copyscope", number), file_text(scratch / "session")});
  }
  const Trace trace = imported_trace({pack("a.tar.gz", members)});
  EXPECT_EQ(trace.size(), 6);
  EXPECT_EQ(trace.tables().host_names.size(), 2);
}

TEST_F(Archives, NothingIsWrittenOutsideTheFolder) {
  std::filesystem::create_directory(scratch / "outside");
  for (const char* name : {"a.tar", "a.zip"}) {
    const TemporaryFolder folder(scratch / "folder-");
    const std::vector<Diagnostic> warnings =
        unpack_archive(pack(name, {{"../outside/up.json", "x"},
                                   {"job/../../outside/round.json", "x"},
                                   {scratch / "outside/absolute.json", "x"},
                                   {"door", scratch / "outside", AE_IFLNK},
                                   {"door/through.json", "x"}}),
                       folder.path());
    EXPECT_TRUE(std::filesystem::is_empty(scratch / "outside")) << name;
    EXPECT_FALSE(std::filesystem::is_symlink(folder.path() / "door"));
    ASSERT_EQ(warnings.size(), 3) << name;
    EXPECT_THAT(warnings[1].message, AllOf(HasSubstr("round.json"), Not(HasSubstr("outside/"))));
    EXPECT_THAT(warnings[2].message, HasSubstr("a link"));
  }
}

TEST_F(Archives, OneThatIsPastALimitIsRefusedBeforeItIsUnpacked) {
  const TemporaryFolder folder(scratch / "folder-");
  pack("a.tar.bz2", {{"zeros.json", std::string(130 * mebibyte, '\0')}});
  EXPECT_THAT(error_of([&] { unpack_archive(scratch / "packed", folder.path()); }),
              HasSubstr("200 times its size"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  pack("a.tar.gz", std::vector<Member>(most_entries_in_archive + 1, {"job", "", AE_IFDIR}));
  EXPECT_EQ(copyscope("report packed"), 2);
  EXPECT_THAT(err, HasSubstr("20,000 files and folders"));
}

TEST_F(Archives, OneThatIsCutOffOpensAsFarAsItGoes) {
  constexpr int kernels = 3000;
  for (const char* name : {"a.tar", "a.tar.gz", "a.zip"}) {
    const std::string whole =
        file_text(pack(name, {{"r0.json", rank(0, kernels)}, {"r1.json", rank(1, kernels)}}));
    EXPECT_FALSE(open_results({scratch / "packed"}).run({}).has_diagnostic("cut-short"));
    const copyscope::Run run =
        open_results({scratch.write("cut", whole.substr(0, whole.size() * 7 / 8))}).run({});
    EXPECT_THAT(run.diagnostics,
                testing::Contains(testing::Field(&Diagnostic::message, HasSubstr("cut ends in"))));
    ASSERT_EQ(run.devices.size(), 2) << name;
    EXPECT_EQ(run.devices[0].kernels, kernels) << name;
    EXPECT_THAT(run.devices[1].kernels, AllOf(testing::Gt(kernels / 3), testing::Lt(kernels))) << name;
  }
}

TEST_F(Archives, OneWithNothingToOpenSaysWhatItHolds) {
  for (const auto& [members, message] : std::initializer_list<std::pair<std::vector<Member>, const char*>>{
           {{{"notes.txt", "hello"}}, "packed is an archive, and has no traces"},
           {{{"a/notes.txt", "hello"}, {"b/notes.txt", "hello"}}, "has no traces"},
           {{{"a.b/r0.json", rank(0)}, {"a-b/r0.json", rank(1)}}, "cannot be told apart"},
           {{{"xl/workbook.xml", "<a/>"}, {"docProps/app.xml", "<a/>"}}, "save the sheet as CSV"},
           {{{"job/r0.json", ""}}, " packed/job/r0.json is empty"}}) {
    pack("a.zip", members);
    EXPECT_EQ(copyscope("report packed"), 2);
    EXPECT_THAT(' ' + err, HasSubstr(message));
  }
}

TEST_F(Archives, ATraceWithTarsSignInItsTextIsStillATrace) {
  const std::string text = R"({"note": ")" + std::string(246, ' ') + R"(custard", )" + rank(0).substr(1);
  ASSERT_EQ(text.find("ustar"), 257);
  EXPECT_EQ(imported_trace({scratch.write("trace", text)}).size(), 3);
}

TEST_F(Archives, OneAmongAFoldersTracesIsNamedAndNotCountedAgain) {
  std::filesystem::create_directory(scratch / "job");
  scratch.write("job/r0.json", rank(0));
  std::filesystem::copy_file(pack("a.zip", {{"r0.json", rank(0)}}), scratch / "job/model.pt");
  std::filesystem::copy_file(pack("a.tar.gz", {{"r0.json", rank(0)}}), scratch / "job/all.tar.gz");
  EXPECT_THAT(report_of("job"), AllOf(HasSubstr("all.tar.gz"), Not(HasSubstr("model.pt"))));
  EXPECT_EQ(runs()[0]["devices"][0]["kernels"], 3);
}

}  // namespace
}  // namespace copyscope
