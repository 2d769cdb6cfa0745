# Prints C5.0's class for each row, from a model that did not see the row's fold.
# Arguments: CSV, each row's fold as one digit, rules (0 or 1), trials, and the costs by true class,
# then predicted class.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE)
folds <- strsplit(arguments[2], "")[[1]]
x <- table[-ncol(table)]
y <- table[[ncol(table)]]
# C50 wants a row for each predicted class.
costs <- matrix(as.numeric(arguments[-(1:4)]), nlevels(y), dimnames = list(levels(y), levels(y)))
predicted <- character(nrow(table))
for (fold in unique(folds)) {
  held <- folds == fold
  model <- C50::C5.0(
    x[!held, ], y[!held], rules = arguments[3] == "1", trials = as.integer(arguments[4]), costs = costs
  )
  predicted[held] <- as.character(predict(model, x[held, ]))
}
cat(sub("v", "", predicted))
