# Copying a module.

# What is shared within the module stays shared within the copy. `share` picks tensors and modules not to copy.
copy_module <- function(module, copies = new.env(), share = function(x) FALSE) {
  once <- function(original, copy) {
    key <- rlang::obj_address(original)
    copies[[key]] <- copies[[key]] %||% copy
    copies[[key]]
  }
  copy_member <- function(x) {
    if ((is_tensor(x) || is_module(x)) && share(x)) {
      return(x)
    }
    if (is_tensor(x)) {
      return(once(x, if (is_parameter(x)) new_parameter(x$detach()$clone(), x$requires_grad) else x$detach()$clone()))
    }
    if (is_module(x)) copy_module(x, copies, share) else x
  }
  old <- state_of(module)
  once(old, {
    copy <- blank_module_like(old)
    list2env(mget(setdiff(names(old), c("self", "methods", "positions", names(attachments))), old), state_of(copy))
    assign("members", map_leaves(old$members, copy_member), state_of(copy))
    if (!is.null(kind_of(old)$on_copy)) {
      kind_of(old)$on_copy(copy)
    }
    copy
  })
}

# A module of the same class, with no members yet.
blank_module_like <- function(state) {
  if (is.null(state$methods)) {
    return(new_module(state$class, state$policy))
  }
  unbind <- function(method) `environment<-`(method, parent.env(environment(method)))
  new_user_module(state$class, state$policy, state$definition %||% lapply(state$methods, unbind))
}
