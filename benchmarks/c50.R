# Prints the best time of C5.0's compiled code. Arguments: CSV, rules (0 or 1), trials, repeats, patience.
arguments <- commandArgs(trailingOnly = TRUE)
settings <- as.numeric(arguments[-1])
table <- read.csv(arguments[1], stringsAsFactors = TRUE)

# R spends longer turning the table into text than C5.0 spends on it, so only the call is timed.
times <- c()
fit <- utils::getS3method("C5.0", "default", envir = asNamespace("C50"))
environment(fit) <- list2env(parent = environment(fit), list(.C = function(...) {
  given <- list(...)
  repeat {
    start <- Sys.time()
    result <- do.call(base::.C, given)
    times <<- c(times, as.numeric(Sys.time() - start, units = "secs"))
    if (length(times) >= settings[3] || sum(times) >= settings[4]) return(result)
  }
}))
model <- fit(table[-ncol(table)], table[[ncol(table)]], rules = settings[1] == 1, trials = settings[2])
stopifnot(length(times) > 0, length(model$size) > 0)
cat(min(times))
