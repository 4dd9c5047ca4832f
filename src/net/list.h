#pragma once

namespace respite::net {

template <typename Item>
class List;

// The base of an item that can be in one `List<Item>` at a time. Destroying the item takes it out.
template <typename Item>
class ListHook {
 public:
  ListHook(const ListHook&) = delete;
  ListHook& operator=(const ListHook&) = delete;
  ~ListHook() { unlink(); }

  [[nodiscard]] bool is_linked() const { return next_ != this; }
  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  friend Item;
  friend class List<Item>;

  ListHook() = default;

  ListHook* previous_ = this;
  ListHook* next_ = this;
};

// A queue that neither owns nor allocates. It keeps Boost's headers out of every file that needs the loop.
template <typename Item>
class List {
 public:
  [[nodiscard]] bool empty() const { return !ends_.is_linked(); }

  void push_back(ListHook<Item>& item) {
    item.previous_ = ends_.previous_;
    item.next_ = &ends_;
    ends_.previous_->next_ = &item;
    ends_.previous_ = &item;
  }

  Item& pop_front() {
    ListHook<Item>& first = *ends_.next_;
    first.unlink();
    return static_cast<Item&>(first);
  }

  // `visit` must leave the list as it is.
  void for_each(auto visit) {
    for (ListHook<Item>* at = ends_.next_; at != &ends_; at = at->next_) visit(static_cast<Item&>(*at));
  }

 private:
  ListHook<Item> ends_;
};

}  // namespace respite::net
