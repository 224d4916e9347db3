# Rscript follow_up.R FILE: synthetic cohorts with the answers of riskRegression and survival.
suppressMessages({
  library(jsonlite)
  library(prodlim)
  library(riskRegression)
  library(survival)
})

cohort <- function(seed, competing, tied) {
  set.seed(seed)
  n <- 250
  x <- rnorm(n)
  ends <- cbind(rexp(n, 0.12), rexp(n, 0.1 * exp(x)), if (competing) rexp(n, 0.05) else Inf)
  time <- apply(ends, 1, min)
  data.frame(
    time = if (tied) ceiling(time) else round(time, 6),
    status = apply(ends, 1, which.min) - 1,
    new = round(plogis(-0.5 + 1.2 * x + rnorm(n, sd = 0.4)), if (tied) 2 else 6),
    old = round(plogis(-0.8 + 0.5 * x + rnorm(n, sd = 0.6)), if (tied) 2 else 6)
  )
}

scored <- function(rows, horizon, ...) {
  Score(as.list(rows[c("new", "old")]), Hist(time, status) ~ 1, times = horizon, cause = 1,
        data = data.table::copy(rows), ...)
}

# With tied times, riskRegression 2022.11's own errors of the Brier score are up to 3% off the
# jackknife of its estimates, so that is taken instead.
jackknife <- function(rows, horizon) {
  without <- sapply(seq_len(nrow(rows)), function(i) {
    scored(rows[-i, ], horizon, metrics = "brier", se.fit = FALSE, null.model = FALSE,
           contrasts = FALSE)$Brier$score$Brier
  })
  apply(rbind(without, without[1, ] - without[2, ]), 1, sd) * (nrow(rows) - 1) / sqrt(nrow(rows))
}

answer <- function(rows, tied, horizon = 5) {
  rows <- rows[order(rows$time, -rows$status), ]  # ipcw answers in order of time.
  found <- scored(rows, horizon, summary = "ipa")
  brier <- found$Brier$score[model != "Null model"]
  gap <- found$Brier$contrasts[reference == "new"]
  errors <- if (tied) jackknife(rows, horizon) else c(brier$se, gap$se)
  incidence <- summary(survfit(Surv(time, factor(status)) ~ 1, rows), times = horizon)
  observed <- incidence$pstate[, 2]
  weights <- ipcw(Surv(time, status != 0) ~ 1, rows, "marginal", times = horizon,
                  subject.times = rows$time, lag = 1, keep = NULL)
  weight <- ifelse(rows$time > horizon, 1 / weights$IPCW.times,
                   (rows$status != 0) / weights$IPCW.subject.times)
  event <- rows$time <= horizon & rows$status == 1
  odds <- qlogis(rows$new)
  treated <- rows$new >= 0.3
  harrell <- concordance(Surv(time, status == 1) ~ new, rows, reverse = TRUE)
  list(
    rows = as.list(rows), horizon = horizon,
    auc = found$AUC$score$AUC, auc_se = found$AUC$score$se,
    brier = brier$Brier, brier_se = errors[1:2], scaled_brier = brier$IPA,
    brier_difference = -gap$delta.Brier, brier_difference_se = errors[3],
    observed = observed, observed_se = incidence$std.err[, 2],
    observed_expected = observed / mean(rows$new),
    slope = coef(glm(event ~ odds, quasibinomial, weights = weight))[[2]],
    intercept = coef(glm(event ~ offset(odds), quasibinomial, weights = weight))[[1]],
    net_benefit = mean(weight * treated * ifelse(event, 1, -0.3 / 0.7)),
    harrell = harrell$concordance, harrell_se = sqrt(harrell$var),
    versions = sapply(c("riskRegression", "survival"), function(x) format(packageVersion(x)))
  )
}

designs <- expand.grid(competing = c(FALSE, TRUE), tied = c(FALSE, TRUE))
answers <- lapply(1:4, function(i) {
  answer(cohort(i, designs$competing[i], designs$tied[i]), designs$tied[i])
})
writeLines(sapply(answers, toJSON, digits = NA, auto_unbox = TRUE), commandArgs(TRUE)[1])
