#include "yaml/parse_yaml.h"

#include <algorithm>
#include <set>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/text.h"
#include "base/units.h"

namespace millrace {
namespace {

using Form = YamlNode::Form;

/// With every alias written out in full.
constexpr std::int64_t kMaxExpandedBytes = 64 * kMiB;
constexpr std::int64_t kBytesPerNode = 16;
constexpr int kMaxDepth = 300;

constexpr std::string_view kTabMessage =
    "this line is indented with a tab. YAML takes only spaces.";

/// The start of the line at `offset`, up to its first word.
std::string_view indentation_at(std::string_view text, std::size_t offset) {
  const std::string_view line = text.substr(text.substr(0, offset).rfind('\n') + 1);
  return line.substr(0, line.find_first_not_of(" \t"));
}

/// yaml-cpp misreads these or blames another line, so they are looked for when it is in doubt.
void refuse_usual_suspects(const YamlText& file) {
  const std::string_view text = file.content;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view indentation = indentation_at(text, start);
    const std::string_view words = text.substr(start, end - start).substr(indentation.size());
    if (indentation.contains('\t') && !words.empty() && !words.starts_with('#')) {
      file.fail(start, indentation.size(), kTabMessage);
    }
    if (words.starts_with("{%")) {
      file.fail(start + indentation.size(), words.size(),
                "this is neither YAML nor the start of a Jinja statement.");
    }
    if (words.starts_with("```")) {
      file.fail(start, words.size(), "this Markdown fence is not YAML. Remove it.");
    }
    if (words.contains(kNoBreakSpace) && !words.starts_with('#')) {
      file.fail(text.find(kNoBreakSpace, start), 1, "this is not valid YAML.");
    }
    start = end + 1;
  }
}

/// Makes nodes of yaml-cpp's events. Its own tree would keep repeated keys and lose places.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const YamlText> file, Variables& variables)
      : file_(std::move(file)), variables_(variables) {}

  YamlNode::Ptr root() const {
    return root_ ? root_ : std::make_shared<YamlNode>(YamlNode{.file = file_});
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (expects_key()) file_->fail(mark.pos, 1, "a key cannot be empty or null. Put it in quotes.");
    auto node = start(Form::null, mark, "");
    if (!open_.empty() && open_.back().key) node->offset = open_.back().key->offset;
    add({std::move(node)}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    auto node = start(Form::scalar, mark, tag);
    node->text = value;
    node->plain = tag == "?";
    if (expects_key() && Variables::is_masked(value)) {
      node->fail(
          "a variable can stand for a value, but not for a key, unless it is marked `| safe`.");
    }
    variables_.fill(*node);
    const std::int64_t bytes = kBytesPerNode + std::ssize(node->text);
    add({std::move(node), bytes}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) file_->fail(mark.pos, 1, "an alias cannot be inside its anchor.");
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(start(Form::list, mark, tag), anchor, style);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(start(Form::map, mark, tag), anchor, style);
  }
  void OnMapEnd() override { close(); }

 private:
  /// A finished node, with its size and depth once aliases are written out.
  struct Measured {
    YamlNode::Ptr node;
    std::int64_t bytes = kBytesPerNode;
    int depth = 0;
  };
  /// A list or a map that has not ended yet.
  struct Collection {
    std::shared_ptr<YamlNode> node;
    YAML::anchor_t anchor;
    bool indented;
    std::int64_t bytes = kBytesPerNode;
    int depth = 1;
    YamlNode::Ptr key;
    std::set<std::string_view> keys;
    /// What `<<` brought. A key of the map's own overrides these.
    std::vector<YamlNode::Member> merged;
  };

  bool expects_key() const {
    return !open_.empty() && open_.back().node->form == Form::map && !open_.back().key;
  }

  std::shared_ptr<YamlNode> start(Form form, const YAML::Mark& mark, const std::string& tag) const {
    auto node = std::make_shared<YamlNode>(
        YamlNode{.form = form, .file = file_, .offset = static_cast<std::size_t>(mark.pos)});
    if (tag.size() > 1 && tag != "tag:yaml.org,2002:str") {
      node->fail(
          message("`{}` is a YAML tag, which means nothing here. If it is text, put it in "
                  "quotes.",
                  tag));
    }
    return node;
  }

  void open(std::shared_ptr<YamlNode> node, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    if (expects_key()) {
      refuse_usual_suspects(*file_);
      node->fail("a key must be text. A variable is written `{{ name }}`.");
    }
    check_depth(*node, 1);
    open_.push_back({std::move(node), anchor, style == YAML::EmitterStyle::Block});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    for (const YamlNode::Member& member : done.merged) {
      if (done.keys.insert(member.key->text).second) done.node->members.push_back(member);
    }
    add({std::move(done.node), done.bytes, done.depth}, done.anchor);
  }

  void check_depth(const YamlNode& node, int depth) const {
    if (std::ssize(open_) + depth <= kMaxDepth) return;
    node.fail(message("this is nested more than {} deep, the limit.", kMaxDepth));
  }

  void add(const Measured& child, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = child;
    if (open_.empty()) {
      if (!root_) {
        root_ = child.node;
      } else if (child.node->form != Form::null) {
        child.node->fail("a second YAML document starts here. A file holds one pipeline.");
      }
      return;
    }
    Collection& parent = open_.back();
    check_depth(*child.node, child.depth);
    parent.depth = std::max(parent.depth, child.depth + 1);
    parent.bytes += child.bytes;
    if (parent.bytes > kMaxExpandedBytes) {
      parent.node->fail(message("with its aliases written out, this is larger than {}, the limit.",
                                format_size(kMaxExpandedBytes)));
    }
    if (parent.node->form == Form::list) {
      parent.node->items.push_back(child.node);
    } else if (parent.key) {
      add_member(parent, {std::exchange(parent.key, nullptr), child.node});
    } else {
      add_key(parent, child.node);
    }
  }

  void add_key(Collection& map, const YamlNode::Ptr& key) const {
    if (key->form != Form::scalar) key->fail("a key must be text.");
    if (map.indented && indentation_at(file_->content, key->offset).contains('\t')) {
      key->fail(kTabMessage);
    }
    if (!is_merge(*key) && !map.keys.insert(key->text).second) {
      key->fail(message("`{}` is given twice. Keep one.", key->text));
    }
    map.key = key;
  }

  static bool is_merge(const YamlNode& key) { return key.plain && key.text == "<<"; }

  static void add_member(Collection& map, YamlNode::Member member) {
    if (!is_merge(*member.key)) {
      map.node->members.push_back(std::move(member));
      return;
    }
    const bool several = member.value->form == Form::list;
    for (const YamlNode::Ptr& other : several ? member.value->items : std::vector{member.value}) {
      if (other->form != Form::map) member.key->fail("`<<` takes a map, or a list of maps.");
      map.merged.insert(map.merged.end(), other->members.begin(), other->members.end());
    }
  }

  std::shared_ptr<const YamlText> file_;
  Variables& variables_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Measured> anchors_;
  YamlNode::Ptr root_;
};

/// yaml-cpp's reason, with the usual cause.
std::string explain(const std::string& reason) {
  if (reason == YAML::ErrorMsg::MAP_VALUE) {
    return "a `:` is out of place. Check the indentation, and quote any value that holds `: `.";
  }
  if (reason == YAML::ErrorMsg::END_OF_MAP || reason == YAML::ErrorMsg::END_OF_SEQ) {
    return "this does not fit with what comes before it. Check the indentation, and if a value "
           "starts with a quote, quote all of it.";
  }
  if (reason == YAML::ErrorMsg::END_OF_MAP_FLOW) return "a `{` before this is not closed.";
  if (reason == YAML::ErrorMsg::END_OF_SEQ_FLOW) return "a `[` before this is not closed.";
  if (reason == YAML::ErrorMsg::EOF_IN_SCALAR) return "a quote before this is not closed.";
  if (reason.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)) {
    return "this alias has no anchor. If it is text that starts with `*`, put it in quotes.";
  }
  return reason + ".";
}

}  // namespace

Config parse_yaml(const std::shared_ptr<const YamlText>& file, Variables& variables) {
  // yaml-cpp takes a file that ends with a newline for the end of an open quote.
  std::istringstream masked(variables.mask(file->content) + "\n#");
  TreeBuilder builder(file, variables);
  try {
    YAML::Parser parser(masked);
    // Twice, to refuse a second document. Not until the end, which some stray commas never reach.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
    if (parser) file->fail(file->content.size(), 1, "a file holds one YAML document.");
  } catch (const YAML::Exception& error) {
    refuse_usual_suspects(*file);
    file->fail(error.mark.pos, 1, message("this is not valid YAML: {}", explain(error.msg)));
  }
  return {builder.root(), "the file"};
}

Config parse_plain_yaml(const std::shared_ptr<const YamlText>& file) {
  Variables none({}, Variables::Others::left_alone);
  return parse_yaml(file, none);
}

}  // namespace millrace
