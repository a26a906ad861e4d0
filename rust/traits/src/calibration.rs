//! How well some scores do on held-out sequences, once each has its best factor.

use std::iter::zip;

/// A factor is expected within about this of 1, which rules where sequences are few.
const SPREAD: f64 = 0.7;

/// No factor is less than this, so that no evidence is read backwards.
const LEAST: f64 = 0.05;

/// Newton's steps on each factor. The factors are near 1, so more would hardly move them.
const SWEEPS: usize = 3;

/// A gain matters if it is this much accuracy or, since a rare class moves that little, this share
/// of the log loss.
const ACCURACY_GAIN: f64 = 0.01;
const LOSS_SHARE: f64 = 0.1;

/// No class trails the best by more nats than this, which keeps its logarithm finite.
pub const MAX_DEFICIT: f32 = 30.0;

/// Scores by sequence and then class, in nats.
pub type Scores = Vec<f64>;

pub struct Calibration {
    pub factors: Vec<f64>,
    /// The log loss of each sequence.
    pub losses: Vec<f64>,
    pub correct: Vec<bool>,
}

impl Calibration {
    /// Fits the factor of each of some `parts` of the scores, by Newton's method on one at a time.
    pub fn fit(parts: &[&Scores], answers: &[u32], classes: usize) -> Self {
        let mut factors = vec![1.0; parts.len()];
        let mut total = sum(parts.iter().copied(), answers.len() * classes);
        let mut probabilities = vec![0.0; classes];
        for _ in 0..SWEEPS {
            for (part, factor) in zip(parts, &mut factors) {
                let (mut slope, mut curvature) =
                    ((*factor - 1.0) / SPREAD.powi(2), SPREAD.powi(-2));
                for ((total, part), &answer) in
                    zip(zip(total.chunks(classes), part.chunks(classes)), answers)
                {
                    softmax(total, &mut probabilities);
                    let mean: f64 = zip(&probabilities, part).map(|(p, x)| p * x).sum();
                    slope += mean - part[answer as usize];
                    curvature +=
                        zip(&probabilities, part).map(|(p, x)| p * (x - mean).powi(2)).sum::<f64>();
                }
                // Far from the optimum the loss is nearly straight, and a full step overshoots.
                let step = (-slope / curvature).clamp(-0.5 * *factor, 0.5).max(LEAST - *factor);
                *factor += step;
                zip(&mut total, *part).for_each(|(total, part)| *total += step * part);
            }
        }
        let loss = |(total, &answer): (&[f64], &u32)| {
            softmax(total, &mut probabilities);
            -probabilities[answer as usize].ln()
        };
        let is_best = |(total, &answer): (&[f64], &u32)| {
            total.iter().filter(|&&score| score >= total[answer as usize]).count() == 1
        };
        let rows = || zip(total.chunks(classes), answers);
        Self { factors, losses: rows().map(loss).collect(), correct: rows().map(is_best).collect() }
    }

    /// Whether its loss is lower by two standard errors, and the gain matters.
    pub fn is_clearly_better(&self, other: &Self) -> bool {
        let savings = || zip(&other.losses, &self.losses).map(|(other, own)| other - own);
        let standard_error = savings().map(|saving| saving * saving).sum::<f64>().sqrt();
        let right = |of: &Self| of.correct.iter().filter(|&&correct| correct).count() as f64;
        let gain = (right(self) - right(other)) / self.correct.len() as f64;
        let saving: f64 = savings().sum();
        saving > 2.0 * standard_error
            && (gain > ACCURACY_GAIN || saving > LOSS_SHARE * other.loss())
    }

    pub fn loss(&self) -> f64 {
        self.losses.iter().sum()
    }
}

pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Scores>, size: usize) -> Scores {
    let mut total = vec![0.0; size];
    for part in parts {
        zip(&mut total, part).for_each(|(total, part)| *total += part);
    }
    total
}

/// Takes each class's mean out of `scores`, and adds it to `constant`.
pub fn centre(scores: &mut Scores, constant: &mut [f64]) {
    let (classes, rows) = (constant.len(), scores.len() / constant.len());
    for (class, constant) in constant.iter_mut().enumerate() {
        let mean = scores.iter().skip(class).step_by(classes).sum::<f64>() / rows.max(1) as f64;
        scores.iter_mut().skip(class).step_by(classes).for_each(|score| *score -= mean);
        *constant += mean;
    }
}

fn softmax(scores: &[f64], probabilities: &mut [f64]) {
    let best = scores.iter().copied().fold(f64::MIN, f64::max);
    let odds = |score: f64| {
        if score == best { 1.0 } else { (score - best).max((-MAX_DEFICIT).into()).exp() }
    };
    zip(&mut *probabilities, scores).for_each(|(p, &score)| *p = odds(score));
    let total: f64 = probabilities.iter().sum();
    probabilities.iter_mut().for_each(|p| *p /= total);
}
