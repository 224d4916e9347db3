# Rscript proc.R DATA.json ANSWERS.json: pROC's answers on each data set, in order.
suppressMessages({
  library(jsonlite)
  library(pROC)
})
paths <- commandArgs(trailingOnly = TRUE)

answer <- function(set) {
  direction <- if (set$direction == "higher") "<" else ">"
  curve_of <- function(score, rows = TRUE) {
    roc(set$truth[rows], score[rows], levels = c(0, 1), direction = direction)
  }
  first <- curve_of(set$score)
  second <- curve_of(set$other)
  best <- function(...) {
    found <- coords(first, "best", ..., ret = c("sensitivity", "specificity"))
    as.matrix(found[order(found$sensitivity, -found$specificity), ])
  }
  partial <- function(focus, correct) {
    as.numeric(auc(first, partial.auc = c(0.95, 0.6), partial.auc.focus = focus,
                   partial.auc.correct = correct, allow.invalid.partial.auc.correct = TRUE))
  }
  measures <- c("tp", "fp", "fn", "tn", "ppv", "npv", "accuracy")
  paired <- roc.test(first, second, method = "delong")
  halves <- lapply(0:1, function(half) curve_of(set$score, set$half == half))
  signed <- if (direction == "<") set$score else -set$score
  list(
    auc = as.numeric(auc(first)),
    variance = var(first, method = "delong"),
    interval = as.numeric(ci.auc(first, conf.level = 0.9, method = "delong"))[c(1, 3)],
    sensitivity = sort(first$sensitivities),
    specificity = sort(first$specificities, decreasing = TRUE),
    youden = best(best.method = "youden"),
    closest = best(best.method = "closest.topleft"),
    cost = best(best.method = "youden", best.weights = c(3, 0.2)),
    partial = c(partial("specificity", FALSE), partial("sensitivity", FALSE)),
    standardized = c(partial("specificity", TRUE), partial("sensitivity", TRUE)),
    at = as.numeric(unlist(coords(first, set$score[1], input = "threshold", ret = measures))),
    paired = unname(c(paired$statistic, paired$p.value)),
    paired_interval = as.numeric(paired$conf.int),
    unpaired = unname(roc.test(halves[[1]], halves[[2]], paired = FALSE)$statistic),
    mann_whitney = wilcox.test(signed[set$truth == 1], signed[set$truth == 0], exact = FALSE)$p.value
  )
}

sets <- fromJSON(paths[1], simplifyDataFrame = FALSE)
answers <- suppressWarnings(lapply(sets, answer))
write_json(list(version = as.character(packageVersion("pROC")), answers = answers),
           paths[2], auto_unbox = TRUE, digits = NA, na = "null")
